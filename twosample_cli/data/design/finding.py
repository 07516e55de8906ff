"""The design: the one that the user names, or else the key that matters most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.identifiers import COUNTER, IDENTIFIER, INDEX
from twosample_cli.data.columns.names import ID_NAME, OTHER_DATES, SUBJECT_NAME, spelled
from twosample_cli.data.columns.roles import Judged
from twosample_cli.data.columns.spellings import whole_number_aliases
from twosample_cli.data.columns.stamps import Times, read_column_times, time_shares
from twosample_cli.data.design.blocks import find_blocks
from twosample_cli.data.design.copies import Copies
from twosample_cli.data.design.course import is_monotone
from twosample_cli.data.design.held import Held
from twosample_cli.data.design.keyers import Keyer
from twosample_cli.data.design.memory import measure
from twosample_cli.data.design.panels import panel_memory
from twosample_cli.data.design.subjects import find_subjects
from twosample_cli.data.phrases import counted, quote
from twosample_cli.data.sample.gathering import PAIR, SPLITS, TIME, UNIT
from twosample_cli.errors import InputError
from twosample_cli.options import FEW_SHARED, Dependence
from twosample_cli.parallel import each
from twosample_cli.result import Design

# Power: this many units in each sample cost a test little, so they need no proof that they matter.
AMPLE_UNITS, AMPLE_SHARED = 20, 50
SLIGHT_CROSSING = 1.1  # power: less raises a level of 0.05 to no more than 0.06
FEWEST_PAIRS = 6
MATCHED = 0.8  # of the rows, with a counterpart in every sample
REPEATED = 0.05  # of the rows; fewer repeats than this need that proof too


@dataclass(frozen=True)
class Found:
    design: Design
    units: NDArray[Any] | None = None  # of each held row
    keyer: Keyer | None = None
    crossing: float = 1.0  # the factor that a second key adds to the variance

    @property
    def lingering(self) -> float:
        return self.keyer.blocks.lingering if self.keyer and self.keyer.blocks else 0.0

    @property
    def is_copies(self) -> bool:
        return self.keyer is not None and self.keyer.place is None and not self.keyer.blocks


@dataclass(frozen=True)
class Search:
    held: Held
    columns: Sequence[Judged]
    index: NDArray[Any]  # of the held rows in the pool, which the columns are of
    share: float  # of all rows that is held
    head: Held | None  # each sample's first rows, if the held ones are too far apart to show memory
    day_first: bool | None

    def find(self, options: Dependence, copies: Copies) -> Found:
        if options.independent or not self.held.encoding.columns:
            return self._rows(
                "as --independent says" if options.independent else "with nothing to test"
            )
        job = UNIT if options.unit else PAIR if options.pair else TIME if options.time else None
        told = self._told(job) if job else None
        if copies.same_rows:  # as pairs, they would differ by rounding alone
            return self._rows("the samples hold the same rows")
        if told:
            return told
        searches = self._by_order(), self._by_keys(), self._by_copies(copies)
        found = [*chain(*each(list, searches, len(self.held)))]
        if all(own.design.kind == "blocks" or own.is_copies for own in found):
            found += self._by_subjects()
        if len(found) <= 1:
            return found[0] if found else self._rows("no id, copies or order ties them together")
        # The key that widens the null most is the safe one. If none does, the closest pairs win.
        ratios = [self.held.inflation(own.units).ratio for own in found if own.units is not None]
        best = found.pop(int(np.argmax(ratios) if max(ratios) > 1.2 else np.argmin(ratios)))
        return self._crossed(best, found)

    def _crossed(self, best: Found, others: list[Found]) -> Found:
        """Customers may share each day's weather, and only one of the two can be relabelled."""
        assert best.units is not None
        crossing, key = max(
            (self.held.crossing(best.units, own.units), own.design.column or own.design.kind)
            for own in others
            if own.units is not None
        )
        if crossing < SLIGHT_CROSSING:
            return best
        reason = f"{best.design.reason}; allowing for {key} too"
        return replace(best, design=replace(best.design, reason=reason), crossing=crossing)

    def _by_order(self) -> Iterator[Found]:
        times = [own for own in self.columns if _has_times(own, self.index)][:2]
        blocks = next(filter(None, (self._blocks(own, own.role.times) for own in times)), None)
        if blocks is None and not any(self._follows_the_file(own) for own in times):
            blocks = self._blocks(None, None)
        if blocks:
            yield blocks

    def _by_copies(self, copies: Copies) -> Iterator[Found]:
        if (units := copies.units()) is not None:
            reason = "identical rows look like copies"
            yield Found(Design("units", None, self.held.counts(units), reason), units, Keyer())

    def _by_subjects(self) -> Iterator[Found]:
        if found := find_subjects(self.held):
            name = self.held.encoding.columns[found[0]].name
            column = next(own for own in self.columns if own.chosen.name == name)
            reason = "its values recur in one sample only, as a subject's would"
            yield self._keyed(column, found[1], "units", reason)

    def _follows_the_file(self, column: Judged) -> bool:
        assert column.role.times
        seconds = column.role.times.seconds[self.index]
        # Roughly, since logs are often written a little out of order.
        return all(
            is_monotone(seconds[s][:: (s.stop - s.start) // 10 + 1]) for s in self.held.spans
        )

    def _rows(self, reason: str) -> Found:
        return Found(Design("rows", None, tuple(self.held.sizes.tolist()), reason))

    def _told(self, job: str) -> Found:
        chosen = [own for own in self.columns if own.chosen.aside == job]
        option = {UNIT: "--unit", PAIR: "--pair", TIME: "--time"}[job]
        if len(chosen) != 1:
            raise InputError(f"{option} takes one column.")
        column, reason = chosen[0], f"as {option} says"
        if job == TIME:
            times = read_column_times(column.values, self.day_first)
            if not all(np.isfinite(times.seconds[self.index][s]).any() for s in self.held.spans):
                raise InputError(
                    f"--time: column {quote(column.chosen.name)} is empty in a sample."
                )
            # Memory too faint to show is still assumed, at a length that costs little.
            blocks = self._blocks(column, times, self.held.sizes.min() ** (1 / 3))
            assert blocks is not None
            return blocks
        units = self._keys(column)
        if job == PAIR and not self.held.shared(units):
            raise InputError(
                f"--pair: no value of {quote(column.chosen.name)} is in two samples. "
                "For subjects that are each in one, use --unit."
            )
        if job == PAIR and (alone := int((~self.held.is_shared(units)[units]).sum())):
            reason += f"; {counted(alone, 'row')} with no counterpart"
        return self._keyed(column, units, "pairs" if job == PAIR else "units", reason)

    def _keys(self, column: Judged) -> NDArray[Any]:
        """A row with no key is a unit of its own."""
        values = column.values
        codes = values.codes[self.index]
        if aliases := values.has_words and whole_number_aliases(values):
            labels = [values.label(code) for code in range(values.counts.shape[1])]
            places = {label: code for code, label in enumerate(labels)}
            codes = np.array([*(places[aliases.get(label, label)] for label in labels), -1])[codes]
        return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)

    def _keyed(self, column: Judged, units: NDArray[Any], kind: str | None, reason: str) -> Found:
        kind = kind or ("pairs" if self.held.matched(units) >= MATCHED else "units")
        keyer = Keyer(column.values.place, self.held.shared(units) > FEW_SHARED)
        return Found(
            Design(kind, column.chosen.name, self.held.counts(units), reason), units, keyer
        )

    def _by_keys(self) -> Iterator[Found]:
        held = self.held
        for column in self.columns:
            subject = SUBJECT_NAME.fullmatch(spelled(column.chosen.name))
            labelled = column.role.unfit in (IDENTIFIER, COUNTER, INDEX)
            named = column.role.kind == "category" or ID_NAME.fullmatch(spelled(column.chosen.name))
            if not (labelled or column.role.times or (subject and named)):
                continue
            if column.chosen.aside == SPLITS or column.values.counts.sum(axis=0).max(initial=0) < 2:
                continue
            # A time names a subject only if few rows share it.
            if column.role.times and column.values.counts.shape[1] < len(held) / 10:
                continue
            units = self._keys(column)
            counts, shared = held.counts(units), held.shared(units)
            repeated = 1 - sum(counts) / len(held) >= REPEATED * self.share
            ample = min(counts) >= (AMPLE_UNITS if shared < 0.5 else AMPLE_SHARED)
            if column.role.unfit == IDENTIFIER and repeated and ample:
                yield self._keyed(column, units, None, "it repeats")
                continue
            inflation = held.inflation(units)
            # A handful of subjects can prove nothing, so there a close likeness is enough.
            if not (inflation.clear or (subject and shared > 0.9 and inflation.ratio < 0.5)):
                continue
            if inflation.ratio > 1 and (labelled or (subject and min(counts) >= AMPLE_UNITS)):
                yield self._keyed(column, units, None, "rows with the same value are alike")
            elif (
                inflation.ratio < 1
                and shared > FEW_SHARED
                and min(counts) >= FEWEST_PAIRS
                and self._names_subjects(column)
            ):
                yield self._keyed(column, units, "pairs", "it is in both samples, with alike rows")

    def _series_keys(self) -> Iterator[NDArray[Any]]:
        for own in self.columns:
            if (own.role.kind == "category" or own.role.unfit == IDENTIFIER) and not own.role.times:
                yield own.values.codes[self.index] + 1

    def _names_subjects(self, column: Judged) -> bool:
        """A count of rows pairs them only by chance where the files are sorted alike."""
        return column.role.unfit not in (COUNTER, INDEX) or not measure(self.held.scores)

    def _blocks(self, column: Judged | None, times: Times | None, least: float = 0) -> Found | None:
        held = self.held
        own = times and times._replace(seconds=_filled(times.seconds[self.index]))
        panel = panel_memory(held, own.seconds, self._series_keys()) if own else 0
        blocks = find_blocks(held, own, least, panel)
        if blocks is None and self.head and (near := find_blocks(self.head, None)):
            blocks = find_blocks(
                held, own, self.share * len(self.head) / sum(len(e) + 1 for e in near.edges)
            )
        if blocks is None:
            return None
        positions = own.seconds if own and blocks.by_time else held.rows
        units = np.concatenate([blocks.of(i, positions[span]) for i, span in enumerate(held.spans)])
        name = column and column.chosen.name
        alike = (
            "as --time says"
            if least
            else f"neighbours in {'time' if name else 'the file'} are alike"
        )
        design = Design(
            "blocks",
            name or None,
            held.counts(units),
            f"{alike}; {blocks.size} each" + ", shorter than the memory" * (blocks.lingering > 0),
        )
        if column and times and blocks.by_time:
            numeric = times.dated and not max(time_shares(column.values))
            return Found(
                design, units, Keyer(column.values.place, False, blocks, times.style, numeric)
            )
        return Found(design, units, Keyer(blocks=blocks))


def _has_times(column: Judged, index: NDArray[Any]) -> bool:
    times = column.role.times
    if times is None or OTHER_DATES.search(column.chosen.name):
        return False
    return bool(np.isfinite(times.seconds[index]).mean() >= 0.9)


def _filled(seconds: NDArray[Any]) -> NDArray[Any]:
    """A row with no time takes that of the row before it."""
    known = np.isfinite(seconds)
    return seconds[np.maximum.accumulate(np.where(known, np.arange(len(known)), known.argmax()))]
