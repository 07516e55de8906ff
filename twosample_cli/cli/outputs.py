"""Where the result goes, and in what form."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from twosample_cli.cli.files import check_target, write_whole
from twosample_cli.cli.gates import Check, rejection_check, size_check
from twosample_cli.cli.streams import tell
from twosample_cli.errors import InputError
from twosample_cli.options import Options, flag, option
from twosample_cli.result import Result

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@dataclass(frozen=True, kw_only=True)
class Outputs(Options):
    json: bool = option(False, "Give the result as JSON.")
    output: Path | None = option(
        None,
        "Write the result here instead: as the name says (.json, .html, .png), or as text.",
        short="-o",
        metavar="FILE",
    )
    plot: Path | None = option(None, "Draw the result, as .png, .svg or .pdf.", metavar="FILE")
    fail_on_reject: bool = option(
        False, "Exit with status 3 on a difference, a change or a breakage."
    )
    quiet: bool = option(False, "Show no progress.", short="-q")

    def check_targets(self, inputs: Sequence[str | Path]) -> None:
        """Before any work, so that a slip costs no time and no data."""
        if self.plot and self.plot.suffix.lower() not in PLOT_SUFFIXES:
            raise InputError(f"--plot {self.plot}: the name must end in .png, .svg or .pdf.")
        seen: dict[Path, str] = {}
        for entry in fields(self):
            if isinstance(path := getattr(self, entry.name), Path) and str(path) != "-":
                name = flag(entry.name)
                check_target(name, path, inputs)
                if seen.setdefault(path.resolve(), name) != name:
                    raise InputError(f"{name} and {seen[path.resolve()]} both name {path}.")

    def files(self, result: Result) -> Iterator[tuple[Path, bytes]]:
        if self.plot:
            yield self.plot, _plot(result, self.plot.suffix.lower())

    def checks(self, result: Result) -> list[Check]:
        """Of the gates that were asked for."""
        return [rejection_check(result)] * self.fail_on_reject

    def write(self, result: Result, gate: str) -> None:
        """`gate` goes below the table, or to standard error where that is not printed."""
        files = list(self.files(result))
        to_file = self.output if str(self.output) != "-" else None
        suffix = to_file.suffix.lower() if to_file else ""
        if to_file:
            files.append((to_file, self._content(result, suffix)))
        for path, content in files:
            write_whole(path, content)
        if not to_file:
            print(_json(result) if self.json else _table(result, gate, for_file=False), end="")
        if gate and (to_file or self.json):
            tell(gate)

    def _content(self, result: Result, suffix: str) -> bytes:
        if self.json or suffix == ".json":
            return _json(result).encode()
        if suffix in (".html", ".htm"):
            return _report(result)
        return (
            _plot(result, suffix) if suffix in PLOT_SUFFIXES else _table(result, "", True).encode()
        )


@dataclass(frozen=True, kw_only=True)
class ReportOutputs(Outputs):
    report: Path | None = option(None, "Write one self-contained HTML page.", metavar="FILE")

    def files(self, result: Result) -> Iterator[tuple[Path, bytes]]:
        yield from super().files(result)
        if self.report:
            yield self.report, _report(result)


@dataclass(frozen=True, kw_only=True)
class ScoreOutputs(ReportOutputs):
    scores: Path | None = option(
        None, "Write the score curves, as .csv or .parquet.", metavar="FILE"
    )

    def files(self, result: Result) -> Iterator[tuple[Path, bytes]]:
        yield from super().files(result)
        if self.scores:
            from twosample_cli.render.scores import scores_file

            yield (
                self.scores,
                scores_file(result, self.scores.suffix.lower() in (".parquet", ".pq")),
            )


@dataclass(frozen=True, kw_only=True)
class CompareOutputs(ScoreOutputs):
    scores: Path | None = option(
        None, "Write each row's held-out score, as .csv or .parquet.", metavar="FILE"
    )
    fail_above: float | None = option(
        None, "Exit with status 3 when the whole AUC interval lies above this.", metavar="AUC"
    )

    def __post_init__(self) -> None:
        holds = self.fail_above is None or 0.5 <= self.fail_above <= 1
        self.require("fail_above", holds, "from 0.5 to 1")

    def checks(self, result: Result) -> list[Check]:
        return super().checks(result) + (
            [size_check(result, self.fail_above)] if self.fail_above else []
        )


def output_group(method: str) -> type[Outputs]:
    return {"compare": CompareOutputs, "changepoint": ScoreOutputs, "monitor": ReportOutputs}.get(
        method, Outputs
    )


def _json(result: Result) -> str:
    return json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n"


def _plot(result: Result, suffix: str) -> bytes:
    from twosample_cli.render.plot import plot_file

    return plot_file(result, suffix[1:])


def _report(result: Result) -> bytes:
    from twosample_cli.render.report import report_page

    return report_page(result).encode()


def _table(result: Result, gate: str, for_file: bool) -> str:
    from twosample_cli.render.terminal import table_text

    return table_text(result, for_terminal=not for_file) + f"\n{gate}\n" * bool(gate)
