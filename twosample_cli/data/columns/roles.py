"""What each column is: numbers, categories, times, or something to leave out."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from twosample_cli.data.cells.numerals import Numerals
from twosample_cli.data.columns import identifiers, stamps
from twosample_cli.data.columns.matching import Choice, Chosen
from twosample_cli.data.columns.spellings import boolean_aliases, whole_number_aliases
from twosample_cli.data.columns.values import Values
from twosample_cli.data.phrases import quote
from twosample_cli.data.sample.reservoir import Pool
from twosample_cli.errors import InputError
from twosample_cli.parallel import each
from twosample_cli.result import Breakage

EMPTY, RETYPED = "empty", "changed type"


@dataclass(frozen=True)
class Role:
    kind: Literal["number", "category", "time", "duration"]
    unfit: str | None = None  # why it is left out unless the user insists
    aliases: Mapping[str, str] = field(default_factory=dict)  # labels that stand for others
    unit: str = ""
    breakage: Breakage | None = None
    times: stamps.Times | None = None  # of a timestamp, if they can be read


class Judged(NamedTuple):
    chosen: Chosen
    values: Values
    role: Role


def judge_columns(
    choice: Choice, pool: Pool, numerals: Numerals, day_first: bool | None = None
) -> list[Judged]:
    def judged(place: int) -> Judged:
        chosen = choice.columns[place]
        stored = chosen.stored * (len(pool.samples) // len(chosen.stored))  # groups share a table
        values = Values(chosen.name, pool, place, stored)
        try:
            role = find_role(values, numerals, chosen.treated, chosen.indexed)
        except InputError:
            if not chosen.aside:  # a fault in a column that is not tested stops nothing
                raise
            role = Role("category")
        if role.unfit == stamps.TIMESTAMP:
            with suppress(InputError):  # ambiguous dates stop nothing while they are not used
                role = replace(role, times=stamps.read_column_times(values, day_first))
        return Judged(chosen, values, role)

    return each(judged, range(len(choice.columns)), len(pool.batch))


def find_role(values: Values, numerals: Numerals, treated: str | None, indexed: bool) -> Role:
    """`treated` is the user's word from --treat. `indexed`: pandas has it in an index."""
    if not values.filled:
        return Role("number", EMPTY)
    if treated == "id":
        return Role("category", identifiers.IDENTIFIER)
    if treated == "category":
        return _category(values, None)
    shares = stamps.time_shares(values)
    if treated == "time":
        return Role("time" if max(shares) else "number", stamps.TIMESTAMP)
    if min(shares) >= 0.5:
        if stamps.is_duration(values):
            return Role("duration")
        return Role("time", None if treated else stamps.TIMESTAMP)
    if max(shares) >= 0.9:
        return Role("time", RETYPED, breakage=_no_longer_times(values, shares))
    if values.has_words:
        return _role_of_words(values, numerals, treated == "number", indexed)
    if treated:
        return Role("number")
    unfit = stamps.TIMESTAMP if stamps.is_stamp(values) else None
    return Role("number", unfit or identifiers.numeric_label(values, indexed))


def _role_of_words(values: Values, numerals: Numerals, insist: bool, indexed: bool) -> Role:
    from twosample_cli.data.columns.amounts import find_amounts

    if boolean_aliases(values) is not None:
        return _category(values, None)
    if not insist and identifiers.is_named_label(values, indexed):
        return Role("category", identifiers.INDEX if indexed else identifiers.IDENTIFIER)
    amounts = find_amounts(values, numerals, insist)
    if amounts is None:
        return _category(values, identifiers.unique_text(values))
    if amounts.numbers is None:
        return Role("number", RETYPED, breakage=amounts.breakage)
    role = find_role(values.with_numbers(amounts.numbers), numerals, "number" * insist, indexed)
    return replace(role, unit=amounts.unit, breakage=amounts.breakage)


def _category(values: Values, unfit: str | None) -> Role:
    if unfit or not values.has_words:
        return Role("category", unfit)
    return Role("category", aliases=boolean_aliases(values) or whole_number_aliases(values))


def _no_longer_times(values: Values, shares: list[float]) -> Breakage:
    timed, other = (values.filled[shares.index(pick(shares))] for pick in (max, min))
    message = (
        f"{quote(values.name)} holds times in {values.sample_name(timed)}, "
        f"but not in {values.sample_name(other)}."
    )
    return Breakage(values.name, "retyped", message)
