"""How much samples differ, in which columns, and in which rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

NO_CHANGE = "no clear change"
Kind = Literal[
    "location", "spread", "shape", "missing", "levels", "value", "precision", "dependence", "none"
]


@dataclass(frozen=True)
class Breakage:
    """A fault that needs no p-value."""

    column: str
    kind: str
    message: str


@dataclass(frozen=True)
class Effect:
    """Both sizes are measured on held-out rows, and have 95% intervals."""

    auc: float
    low: float
    high: float
    share: float = 0.0  # of the rows that would have to change to make the samples alike
    share_low: float = 0.0
    share_high: float = 0.0


@dataclass(frozen=True)
class Lift:
    """The rate of a flag's `value` in each sample, and the 95% interval of their difference."""

    value: float | str
    before: float
    after: float
    low: float
    high: float


@dataclass(frozen=True)
class Example:
    sample: str
    row: int  # the input's 0-based data row
    ids: Mapping[str, str | None]


@dataclass(frozen=True)
class ColumnChange:
    name: str
    p_adjusted: float
    change: str
    kind: Kind = "none"
    share: float | None = None
    psi: float | None = None
    wasserstein: float | None = None
    before: Mapping[str, Any] = field(default_factory=dict)
    after: Mapping[str, Any] = field(default_factory=dict)
    lift: Lift | None = None
    examples: tuple[Example, ...] = ()  # of a vector: the rows least like the other sample's


@dataclass(frozen=True)
class Condition:
    column: str
    operator: Literal["=", "<=", ">", "missing"]
    value: float | str | None


@dataclass(frozen=True)
class Segment:
    rule: str
    conditions: tuple[Condition, ...]
    shares: tuple[float, ...]  # of each sample's rows that meet every condition
    p_adjusted: float


@dataclass(frozen=True)
class Contrast:
    """Two of three or more samples."""

    first: str
    second: str
    p_adjusted: float
    auc: float
    columns: tuple[str, ...]  # those that differ
    share: float = 0.0
