"""The columns that are tested and their raw rows, with an account of those left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.cells.numerals import numerals_of
from twosample_cli.data.columns.matching import Choice, nothing_to_test
from twosample_cli.data.columns.roles import EMPTY, RETYPED, Judged, Role
from twosample_cli.data.columns.stamps import read_column_times, time_ranges
from twosample_cli.data.columns.values import Values
from twosample_cli.data.encode.coders import OTHER, Coder, raw_rows
from twosample_cli.data.encode.encoding import Encoding, Field, fit_encoding
from twosample_cli.data.encode.precision import find_roundings
from twosample_cli.data.phrases import quote
from twosample_cli.data.sample.reservoir import Pool
from twosample_cli.errors import InputError
from twosample_cli.options import Reading
from twosample_cli.result import IgnoredColumn

CONSTANT = "constant"
MAX_LEVELS, MAX_CODED_LEVELS = 50, 20_000  # where each is a feature, and where none is
MAX_FEATURES = 50_000


@dataclass(frozen=True)
class Tested:
    coders: tuple[Coder, ...]
    raw: NDArray[Any]  # the pool's rows x these columns
    ignored: tuple[IgnoredColumn, ...]

    def without(self, unwanted: NDArray[Any], reason: str) -> Tested:
        if not unwanted.any():
            return self
        coders = [self.coders[index] for index in np.flatnonzero(~unwanted)]
        names = [self.coders[index].field.name for index in np.flatnonzero(unwanted)]
        ignored = self.ignored + tuple(IgnoredColumn(name, reason) for name in names)
        return Tested(tuple(coders), self.raw.T[~unwanted].T, ignored)

    def rows(self, index: NDArray[Any]) -> Tested:
        return replace(self, raw=self.raw.T.take(index, axis=1).T)

    def varying(self) -> Tested:
        """Without the columns in which every row is the same. Missing is a value like any other."""
        same = (self.raw == self.raw[:1]).all(axis=0) | np.isnan(self.raw).all(axis=0)
        return self.without(same, CONSTANT)

    def encoding(self, scale: str, encoded: bool = True) -> Encoding:
        encoding = fit_encoding([coder.field for coder in self.coders], self.raw, scale)
        if encoded and encoding.width > MAX_FEATURES:
            raise InputError(
                f"The columns and their levels make {encoding.width:,} features, and the limit "
                f"is {MAX_FEATURES:,}. Choose fewer with --columns."
            )
        return encoding


def keep_columns(
    choice: Choice,
    columns: Sequence[Judged],
    reading: Reading,
    broken: bool = False,
    levels: int = MAX_LEVELS,
) -> Tested:
    """If the tables are `broken`, that is a result even with nothing left to test."""
    candidates = [own for own in columns if not own.chosen.aside and own.role.unfit != EMPTY]
    insist = choice.selected or (len(candidates) == 1 and not candidates[0].chosen.treated)
    coders, ignored = [], list(choice.ignored)
    for chosen, values, role in columns:
        if chosen.aside:
            ignored.append(IgnoredColumn(chosen.name, chosen.aside))
        elif role.unfit in (EMPTY, RETYPED) or (role.unfit and not insist):
            ranges = tuple(time_ranges(values, role.times)) if role.times else ()
            ignored.append(IgnoredColumn(chosen.name, role.unfit or "", ranges))
        else:
            coders.append(_fit_coder(values, role, reading, levels))
    if not coders and not broken:
        raise nothing_to_test(ignored)
    pool = columns[0].values.pool
    raw = raw_rows(coders, pool.batch)
    for index, rounding in find_roundings(raw, pool.spans).items():
        if not coders[index].field.dated:
            coders[index] = replace(coders[index], rounding=rounding)
            raw[:, index] = rounding(raw[:, index])
    return Tested(tuple(coders), raw, tuple(ignored))


def _fit_coder(values: Values, role: Role, reading: Reading, levels: int) -> Coder:
    name, place = values.name, values.place
    if role.kind == "category":
        return Coder(Field(name, _levels(values, role, levels)), place, tuple(role.aliases.items()))
    if role.kind == "number":
        return Coder(Field(name, unit=role.unit), place, numerals=numerals_of(reading))
    _, style, dated = read_column_times(values, reading.day_first)
    return Coder(Field(name, dated=dated, zoned=style.zoned), place, style=style)


def _levels(values: Values, role: Role, most: int) -> tuple[str, ...]:
    counts = values.counts.sum(axis=0)
    bar = np.sort(counts)[-2 * most :][:1].sum()
    totals: Counter[str] = Counter()
    for code in np.flatnonzero(counts >= bar).tolist():
        totals[role.aliases.get(values.label(code), values.label(code))] += counts[code]
    if len(totals) <= most and counts.min(initial=bar) >= bar:
        return tuple(sorted(totals)) or (OTHER,)
    commonest = sorted(totals, key=lambda label: (-totals[label], label))[: most - 1]
    return (*sorted(label for label in commonest if label != OTHER), OTHER)


def refuse_missing(pool: Pool, tested: Tested) -> None:
    for sample, span in zip(pool.samples, pool.spans, strict=True):
        for coder, cells in zip(tested.coders, tested.raw[span].T, strict=True):
            # In typed text, NA shows as missing only once the column is read as numbers.
            gaps = pool.batch.rows[span][np.isnan(cells)][:1].tolist()
            if (row := sample.tally.first_missing.get(coder.place, *gaps)) is not None:
                raise InputError(
                    f"{sample.table.name}, row {row + 1:,}: column {quote(coder.field.name)} has "
                    "a missing value, and --missing is error. Use --missing include or drop."
                )
