"""Samples from one table, by the values of a column. Each value keeps its spelling."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from twosample_cli.data.batch import Batch
from twosample_cli.data.cells.moments import show_moment
from twosample_cli.data.cells.numerals import MISSING, POINT
from twosample_cli.data.phrases import counted, listing, quote
from twosample_cli.data.sample.reservoir import Reservoir
from twosample_cli.data.table import Stored
from twosample_cli.errors import InputError
from twosample_cli.result import Note

CONTROLS = ("control", "baseline", "placebo", "holdout", "reference", "real")
MOST_LISTED = 1_000  # values that are remembered for a message


@dataclass(frozen=True)
class Splitter:
    """The column that splits the samples."""

    name: str
    place: int  # in a batch
    stored: Stored

    def split(self, batch: Batch) -> Groups:
        codes, labels = batch.levels(self.place)
        if self.stored in ("time", "zoned time"):
            labels = [show_moment(float(label), self.stored == "zoned time") for label in labels]
        labels = [text.lower() if text.lower() in ("true", "false") else text for text in labels]
        index = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        return Groups(batch, np.array([*map(index.get, labels), -1])[codes], index)


@dataclass(frozen=True)
class Groups:
    batch: Batch
    codes: np.ndarray  # of each row; -1 where it has no value
    index: dict[str, int]  # the code of each label

    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.codes + 1, minlength=len(self.index) + 1)[1:]
        return dict(zip(self.index, counts.tolist(), strict=True))

    def select(self, labels: Iterable[str]) -> Iterator[tuple[str, Batch]]:
        for label in labels:
            if label in self.index:
                yield label, self.batch.take(np.flatnonzero(self.codes == self.index[label]))


class Census:
    """The rows of each value: all counted, and those that may become a sample held."""

    def __init__(
        self, splitter: Splitter, wanted: Sequence[str], most: int, new: Callable[[], Reservoir]
    ) -> None:
        self.splitter, self.wanted, self.most, self._new = splitter, wanted, most, new
        self.held: dict[str, Reservoir] = {}
        self.seen: Counter[str] = Counter()
        self.rows = self.empty = 0

    @property
    def hopeless(self) -> bool:
        return len(self.seen) > MOST_LISTED and not self.wanted

    def add(self, batch: Batch) -> None:
        groups = self.splitter.split(batch)
        self._count(len(batch), int((groups.codes < 0).sum()), groups.counts())
        for label, own in groups.select(self._kept(groups.index)):
            self.held[label].add(own)

    def merge(self, later: Census) -> None:
        self._count(later.rows, later.empty, later.seen)
        for label in self._kept(later.held):
            self.held[label].merge(later.held[label])

    def trim(self) -> None:
        for own in self.held.values():
            own.trim()

    def _count(self, rows: int, empty: int, counts: Mapping[str, int]) -> None:
        self.rows += rows
        self.empty += empty
        if len(self.seen) <= MOST_LISTED:
            self.seen.update(counts)

    def _kept(self, labels: Iterable[str]) -> list[str]:
        """Those of the labels that are held, each with its reservoir ready."""
        if self.wanted:
            meanings = {*map(_meaning, self.wanted)}
            kept = [label for label in labels if _meaning(label) in meanings]
        else:
            kept = list(labels) if len(self.seen.keys() - MISSING) <= self.most else []
        self.held |= {label: self._new() for label in kept if label not in self.held}
        return kept


def choose_groups(source: str, census: Census) -> tuple[dict[str, Reservoir], list[Note]]:
    """The wanted groups, or else all of them, if there are two to `census.most`."""
    splitter, wanted, most, samples = census.splitter, census.wanted, census.most, census.held
    seen, rows, empty = census.seen.copy(), census.rows, census.empty
    column = quote(splitter.name)
    # In a text file NA is missing, unless it is asked for or is the only other value.
    nulls = (
        set()
        if splitter.stored == "text" or len(seen) == 2
        else (seen.keys() & MISSING) - {*wanted}
    )
    empty += sum(seen.pop(label) for label in nulls)
    found = f"{source}: column {column} has {_describe(seen)}"
    labels = [_match(label, samples, found) for label in wanted] or sorted(seen, key=_natural)
    if not wanted and len(labels) > 2:  # the others are measured against the first
        labels.sort(key=lambda label: label.casefold() not in CONTROLS)
    if len({*labels}) < len(labels):
        raise InputError(f"--group needs different values, not {listing(wanted)}.")
    if not 2 <= len(labels) <= most:
        remedy = (
            f"{too_many(most)}: choose with --group A --group B"
            if len(seen) > 2
            else "--by needs two"
        )
        raise InputError(f"{found}. {remedy}.")
    others = rows - empty - sum(samples[label].tally.rows for label in labels)
    spelled = f" (or with {listing(sorted(nulls))}, which --group can name)" * bool(nulls)
    left_out = (
        ("missing-group", empty, f"with no value in {column}{spelled}"),
        ("other-groups", others, f"with other values of {column}"),
    )
    notes = [Note(code, f"Left out {counted(n, 'row')} {why}.") for code, n, why in left_out if n]
    return {label: samples[label] for label in labels}, notes


def too_many(most: int) -> str:
    return "This test takes two, and compare up to 20" if most == 2 else f"The limit is {most}"


def _meaning(label: str) -> object:
    """What 10 and 10.0 have in common, or True and true, or two ways to write one time."""
    if POINT.is_plain(label):
        return Decimal(label) if len(label) < 40 and "e" not in label.lower() else float(label)
    return label.casefold().replace(" ", "t").removesuffix("z").removesuffix("t00:00:00")


def _match(label: str, samples: dict[str, Reservoir], found: str) -> str:
    """The value that is spelled so, or else the only one that means the same."""
    alike = [own for own in samples if _meaning(own) == _meaning(label)]
    if label not in alike and len(alike) != 1:
        raise InputError(f"{found}. None is {quote(label)}.")
    return label if label in alike else alike[0]


def _natural(label: str) -> tuple[float, str]:
    return (float(label) if POINT.is_plain(label) else np.inf), label


def _describe(seen: Counter[str]) -> str:
    commonest = sorted(seen, key=lambda label: (-seen[label], _natural(label)))
    if len(seen) > MOST_LISTED:
        return f"over {MOST_LISTED:,} values, such as {listing(commonest[:8])}"
    return f"{counted(len(seen), 'value')}: {listing(commonest, 20)}" if seen else "no values"
