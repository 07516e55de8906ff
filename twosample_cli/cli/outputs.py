"""Where the result goes, and in what form."""

import io
import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from twosample_cli.cli.files import check_target, write_whole
from twosample_cli.errors import InputError
from twosample_cli.options import Options, flag, option
from twosample_cli.result import Result

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@dataclass(frozen=True, kw_only=True)
class Outputs(Options):
    json: bool = option(False, "Give the result as JSON.")
    output: Path | None = option(
        None,
        "Write the result here instead; as JSON if the name ends in .json.",
        short="-o",
        metavar="FILE",
    )
    plot: Path | None = option(None, "Draw the result, as .png, .svg or .pdf.", metavar="FILE")
    fail_on_reject: bool = option(False, "Exit with status 3 when a difference or change is found.")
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
            from twosample_cli.render.plot import plot_file

            yield self.plot, plot_file(result, self.plot.suffix.lower()[1:])

    def fails(self, result: Result) -> bool:
        return self.fail_on_reject and result.reject

    def write(self, result: Result) -> None:
        files = list(self.files(result))
        to_file = self.output if str(self.output) != "-" else None
        if self.json or (to_file and to_file.suffix.lower() == ".json"):
            text = json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n"
        else:
            text = _table(result, for_file=bool(to_file))
        for path, content in files + ([(to_file, text.encode())] if to_file else []):
            write_whole(path, content)
        if not to_file:
            _print(text)


@dataclass(frozen=True, kw_only=True)
class ReportOutputs(Outputs):
    report: Path | None = option(None, "Write one self-contained HTML page.", metavar="FILE")

    def files(self, result: Result) -> Iterator[tuple[Path, bytes]]:
        yield from super().files(result)
        if self.report:
            from twosample_cli.render.report import report_page

            yield self.report, report_page(result).encode()


@dataclass(frozen=True, kw_only=True)
class CompareOutputs(ReportOutputs):
    fail_above: float | None = option(
        None, "Exit with status 3 when the whole AUC interval lies above this.", metavar="AUC"
    )

    def __post_init__(self) -> None:
        holds = self.fail_above is None or 0.5 <= self.fail_above <= 1
        self.require("fail_above", holds, "from 0.5 to 1")

    def fails(self, result: Result) -> bool:
        too_large = result.effect is not None and result.effect.low > (self.fail_above or 1)
        return too_large or super().fails(result)


@dataclass(frozen=True, kw_only=True)
class SeriesOutputs(ReportOutputs):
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


def output_group(method: str) -> type[Outputs]:
    return {"compare": CompareOutputs, "changepoint": SeriesOutputs}.get(method, Outputs)


def _table(result: Result, for_file: bool) -> str:
    from rich.console import Console

    from twosample_cli.render.terminal import print_result

    console = Console(file=io.StringIO(), width=100, color_system=None) if for_file else Console()
    with console.capture() as captured:
        print_result(result, console)
    return "".join(line.rstrip() + "\n" for line in captured.get().splitlines())


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()
    except OSError as error:
        # Python flushes again on exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from error
