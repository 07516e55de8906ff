"""The options of the L1 tests."""

from dataclasses import dataclass
from typing import Any, Literal

from twosample_cli.errors import InputError
from twosample_cli.options import Settings, option

MOST_LOCATIONS = 100  # speed: each permutation costs their cube


@dataclass(frozen=True, kw_only=True)
class L1Settings(Settings):
    locations: int = option(5, "How many locations or frequencies.", short="-J", metavar="N")
    optimize: Literal["full", "grid"] = option(
        "full", "Learn locations and bandwidths, or only a bandwidth for random locations."
    )
    norm: Literal["l1", "l2"] = option("l1", "Norm of the differences.")
    whiten: bool = option(True, "Divide the differences by their covariance.")
    train_fraction: float = option(0.5, "Share of the rows that is learned on.", metavar="P")
    calibration: Literal["auto", "asymptotic", "permutation"] = option(
        "auto", "Source of the p-value; auto permutes unless the limit law is safe."
    )
    # The user gives a table; a test receives its raw rows.
    at: Any = option(None, "Test all rows at the locations in this file.", metavar="FILE")
    bandwidth: float | None = option(None, "With --at: kernel width, in scaled units.", metavar="S")
    scheduler: str | None = option(None, "Read the rows on this Dask cluster.", metavar="ADDRESS")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("locations", 0 < self.locations <= MOST_LOCATIONS, f"1 to {MOST_LOCATIONS}")
        self.require_fraction("train_fraction")
        self.require_positive("bandwidth")
        if self.bandwidth is not None and self.at is None:
            raise InputError("--bandwidth goes with --at; without it the bandwidth is learned.")
        if self.calibration == "asymptotic" and not self.whiten:
            raise InputError("--no-whiten has no closed-form law. Leave --calibration at auto.")
