"""The columns that are tested and their raw rows, with an account of those left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.matching import Choice, nothing_to_test
from twosample_cli.data.columns.roles import EMPTY, Role, find_role
from twosample_cli.data.encode.coders import Coder, fit_coder, raw_rows
from twosample_cli.data.encode.encoding import Encoding, fit_encoding
from twosample_cli.data.phrases import quote
from twosample_cli.data.sample.reservoir import Pool
from twosample_cli.errors import InputError
from twosample_cli.result import IgnoredColumn

CONSTANT = "constant"
MAX_FEATURES = 50_000


@dataclass(frozen=True)
class Tested:
    coders: tuple[Coder, ...]
    raw: NDArray[Any]  # the pool's rows x these columns
    ignored: tuple[IgnoredColumn, ...]

    def without(self, unwanted: NDArray[Any], reason: str) -> "Tested":
        if not unwanted.any():
            return self
        coders = [self.coders[index] for index in np.flatnonzero(~unwanted)]
        names = [self.coders[index].field.name for index in np.flatnonzero(unwanted)]
        ignored = self.ignored + tuple(IgnoredColumn(name, reason) for name in names)
        return Tested(tuple(coders), self.raw.T[~unwanted].T, ignored)

    def rows(self, index: NDArray[Any]) -> "Tested":
        return replace(self, raw=self.raw.T.take(index, axis=1).T)

    def varying(self) -> "Tested":
        """Without the columns in which every row is the same. Missing is a value like any other."""
        same = (self.raw == self.raw[:1]).all(axis=0) | np.isnan(self.raw).all(axis=0)
        return self.without(same, CONSTANT)

    def encoding(self, scale: str) -> Encoding:
        encoding = fit_encoding([coder.field for coder in self.coders], self.raw, scale)
        if encoding.width > MAX_FEATURES:
            raise InputError(
                f"The columns and their levels make {encoding.width:,} features, and the limit "
                f"is {MAX_FEATURES:,}. Choose fewer with --columns."
            )
        return encoding


def find_roles(choice: Choice, pool: Pool) -> list[Role]:
    return [find_role(name, pool, i, i in choice.dated) for i, name in enumerate(choice.names)]


def keep_columns(
    choice: Choice, pool: Pool, roles: Sequence[Role], day_first: bool | None
) -> Tested:
    insist = choice.selected or sum(role.unfit != EMPTY for role in roles) == 1
    coders, ignored = [], []
    for place, (name, role) in enumerate(zip(choice.names, roles, strict=True)):
        if role.unfit == EMPTY or (role.unfit and not insist):
            ignored.append(IgnoredColumn(name, role.unfit))
        else:
            coders.append(fit_coder(name, role.kind, pool.batch, place, day_first))
    if not coders:
        raise nothing_to_test([*ignored, *choice.ignored])
    return Tested(tuple(coders), raw_rows(coders, pool.batch), (*choice.ignored, *ignored))


def refuse_missing(pool: Pool, coders: Sequence[Coder]) -> None:
    for sample in pool.samples:
        for coder in coders:
            if (row := sample.tally.first_missing.get(coder.place)) is not None:
                raise InputError(
                    f"{sample.table.name}, row {row + 1:,}: column {quote(coder.field.name)} has "
                    "a missing value, and --missing is error. Use --missing include or drop."
                )
