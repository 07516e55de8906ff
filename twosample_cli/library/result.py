"""A result that can show itself."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from twosample_cli.result import records

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(records.Result):
    """What every function returns. Its fields are the keys of the JSON, which `to_dict` gives."""

    def __repr__(self) -> str:
        """The command's table."""
        from twosample_cli.render.terminal import table_text

        return table_text(self).rstrip()

    def _repr_html_(self) -> str:
        from twosample_cli.render.report import report_fragment

        return report_fragment(self)

    def figure(self) -> Figure:
        """The picture that --plot draws."""
        from twosample_cli.render.plot import titled_figure

        return titled_figure(self)

    def report(self, path: str | os.PathLike[str] | None = None) -> str:
        """The self-contained HTML page, which is also written to `path` if one is given."""
        from twosample_cli.render.report import report_page

        page = report_page(self)
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page
