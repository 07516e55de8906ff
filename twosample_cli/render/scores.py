"""A scan's curves, or each row's score, as CSV or Parquet."""

import csv
import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from twosample_cli.result import Result
from twosample_cli.result.series import Scan

# A spreadsheet would run a text such as =1+1, so it gets a leading apostrophe.
FORMULA = r"^([=@\t\r]|[-+].*[^0-9.])"


def scores_file(result: Result, parquet: bool) -> bytes:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv
    import pyarrow.parquet

    table, sink = pa.table(dict(_columns(result))), io.BytesIO()
    if parquet:
        pyarrow.parquet.write_table(table, sink)
        return sink.getvalue()

    def inert(cells: Any) -> Any:
        return (
            pc.replace_substring_regex(cells, FORMULA, r"'\1") if cells.type == "string" else cells
        )

    header = io.StringIO()  # Arrow would quote every name
    csv.writer(header, lineterminator="\n").writerow(
        inert(pa.array(table.column_names)).to_pylist()
    )
    sink.write(header.getvalue().encode())
    table = pa.table([*map(inert, table.columns)], table.column_names)
    pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(include_header=False))
    return sink.getvalue()


def _columns(result: Result) -> Mapping[str, Any]:
    """With no rows if no column varies."""
    if result.change_points is None:
        return result.scores or dict.fromkeys(["sample", "row", "score"], np.empty(0))
    parts = [_curves(own) for own in result.pictures if isinstance(own, Scan)]
    parts = parts or [{"index": [], "raw": [], "filtered": []}]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _curves(scan: Scan) -> dict[str, Any]:
    times = {} if scan.times is None else {"time": scan.times[scan.positions]}
    named = {} if scan.series is None else {"series": np.full(len(scan.raw), scan.series, object)}
    curves = {"raw": scan.raw, "filtered": scan.filtered}
    return {"index": scan.rows[scan.positions], **times, **curves, **named}
