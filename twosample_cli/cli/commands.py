"""Turns a method and its option groups into a Typer command."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from twosample_cli import api
from twosample_cli.cli.gates import judge
from twosample_cli.cli.outputs import output_group
from twosample_cli.cli.progress import showing_progress
from twosample_cli.methods.base import Method
from twosample_cli.options import flag

REJECTED = 3
TWO_FILES = typer.Argument(
    metavar="FILE",
    help="CSV, Parquet, Excel and more: one a sample, or one with --by. - is standard input.",
)
BATCH_FILES = typer.Argument(
    metavar="REFERENCE BATCH...", help="The reference, then each batch, or one table with --every."
)
ONE_FILE = typer.Argument(
    metavar="FILE", help="A table, such as CSV, Parquet or Excel. - is standard input."
)


def as_command(method: Method) -> Callable[..., int]:
    outputs_group = output_group(method.name)

    def command(files: list[str] | str, **values: Any) -> int:
        sources = [files] if isinstance(files, str) else files
        given = {name: value for name, value in values.items() if value is not None}
        outputs = api.pick(outputs_group, given)
        outputs.check_targets([*sources, *filter(None, [given.get("at")])])
        with showing_progress(enabled=not outputs.quiet):
            result = api.run(method, sources, given)
        gate = judge(result, outputs.checks(result))
        outputs.write(result, "" if outputs.quiet and not gate.failed else gate.why)
        return REJECTED if gate.failed else 0

    inputs = Annotated[str, ONE_FILE] if method.takes_series else Annotated[list[str], TWO_FILES]
    inputs = Annotated[list[str], BATCH_FILES] if method.takes_batches else inputs
    parameters = [inspect.Parameter("files", inspect.Parameter.KEYWORD_ONLY, annotation=inputs)]
    groups = *api.option_groups(method)[:-1], outputs_group, api.option_groups(method)[-1]
    # An output takes the place of the keyword that asks for its content, as --scores does.
    parameters += {own.name: _parameter(own) for group in groups for own in fields(group)}.values()
    command.__dict__["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = method.run.__doc__
    return command


def _parameter(entry: Field[Any]) -> inspect.Parameter:
    kind: Any = entry.type
    default, name = entry.default, flag(entry.name)
    if kind == Sequence[str]:
        kind, default = list[str] | None, None
    elif kind is Any:
        kind = Path | None
    elif kind in (bool, bool | None) and default is not False:
        name += "/--no-" + name[2:]
    about = entry.metadata
    option = typer.Option(
        name,
        *filter(None, [about["short"]]),
        help=about["help"],
        metavar=about["metavar"],
        show_default=default is not None and default is not False,
    )
    return inspect.Parameter(
        entry.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind, option],
    )
