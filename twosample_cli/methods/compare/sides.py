"""Two sets of rows and the evidence against their columns: all that the words need."""

from dataclasses import dataclass, field

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.coding import Coding
from twosample_cli.core.resampling.design import Design
from twosample_cli.data.encode.encoding import Column
from twosample_cli.methods.compare.blame import Blame
from twosample_cli.methods.compare.cells import Cells


@dataclass(frozen=True)
class Sides:
    columns: tuple[Column, ...]
    raw: tuple[Array, ...]
    codes: tuple[Array, ...]
    coding: Coding
    design: Design
    blame: Blame
    _cells: dict[int, Cells] = field(default_factory=dict)

    def cells(self, column: int) -> Cells:
        if column not in self._cells:
            raw = self.raw[0][:, column], self.raw[1][:, column]
            steps = self.coding.steps.get(column, np.empty(0))
            self._cells[column] = Cells(self.columns[column], raw, steps)
        return self._cells[column]

    def some_codes(self, most: int) -> list[Array]:
        """Of evenly spaced rows of each."""
        return [part[:, :: -(-part.shape[1] // most)] for part in self.codes]
