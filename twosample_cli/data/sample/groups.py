"""Two samples from one table, by the values of a column."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from twosample_cli.data.batch import Batch, number_label
from twosample_cli.data.cells.numerals import POINT, as_texts
from twosample_cli.data.phrases import counted, listing, quote
from twosample_cli.data.sample.reservoir import Sample
from twosample_cli.data.table import Table
from twosample_cli.errors import InputError
from twosample_cli.result import Note

MOST_LISTED = 1_000  # values that are remembered for a message


def group_labels(given: object, dated: bool) -> tuple[str, ...]:
    """The groups as `Batch.levels` spells them: 1.0 is 1, and True is true."""
    labels = tuple(_label(text, dated) for text in as_texts(given))
    if labels and (len(labels) != 2 or labels[0] == labels[1]):
        raise InputError(f"--group needs two different values, not {listing(labels)}.")
    return labels


def _label(text: str, dated: bool) -> str:
    if dated:
        try:
            return _date_label(np.datetime64(text, "us").astype(float) / 1e6)
        except ValueError:
            return text
    if POINT.is_plain(text):
        return number_label(float(text))
    return text.lower() if text.lower() in ("true", "false") else text


def _date_label(seconds: float) -> str:
    return str(np.datetime64(round(seconds), "s")).removesuffix("T00:00:00")


class Groups:
    """The rows of a batch by the value in its last column."""

    def __init__(self, batch: Batch, dated: bool) -> None:
        self.batch = batch
        self.codes, labels = batch.levels(batch.numbers.shape[1] - 1)
        self.labels = [_date_label(float(label)) for label in labels] if dated else labels

    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]
        return dict(zip(self.labels, counts.tolist(), strict=True))

    def select(self, labels: Iterable[str]) -> Iterator[tuple[str, Batch]]:
        for label in labels:
            if label in self.labels:
                yield label, self.batch.take(np.flatnonzero(self.codes == self.labels.index(label)))


def gather_groups(
    batches: Iterable[Batch],
    table: Table,
    by: int,
    wanted: Sequence[str],
    new_sample: Callable[[str], Sample],
) -> tuple[list[Sample], list[Note]]:
    samples = {label: new_sample(label) for label in wanted}
    seen: Counter[str] = Counter()
    rows = unlabelled = 0
    for batch in batches:
        groups = Groups(batch, by in table.dated)
        rows += len(batch)
        unlabelled += int((groups.codes < 0).sum())
        if len(seen) <= MOST_LISTED:
            seen.update(groups.counts())
        elif not wanted:
            break
        if not wanted and len(seen) <= 2:
            samples |= {label: new_sample(label) for label in seen if label not in samples}
        for label, own in groups.select(samples):
            samples[label].add(own)
    column = quote(table.columns[by])
    found = f"{table.name}: column {column} has {_describe(seen)}"
    for label in wanted:
        if not samples[label].tally.rows:
            raise InputError(f"{found}. None is {quote(label)}.")
    if not wanted and len(seen) != 2:
        remedy = "Choose two, as in --group A --group B" if len(seen) > 2 else "--by needs two"
        raise InputError(f"{found}. {remedy}.")
    others = rows - unlabelled - sum(sample.tally.rows for sample in samples.values())
    left_out = (
        ("missing-group", unlabelled, f"with no value in {column}"),
        ("other-groups", others, f"with other values of {column}"),
    )
    notes = [Note(code, f"Left out {counted(n, 'row')} {why}.") for code, n, why in left_out if n]
    return [samples[label] for label in wanted or sorted(samples, key=_natural)], notes


def _natural(label: str) -> tuple[float, str]:
    return (float(label) if POINT.is_plain(label) else np.inf), label


def _describe(seen: Counter[str]) -> str:
    commonest = sorted(seen, key=lambda label: (-seen[label], _natural(label)))
    if len(seen) > MOST_LISTED:
        return f"over {MOST_LISTED:,} values, such as {listing(commonest[:8])}"
    return f"{counted(len(seen), 'value')}: {listing(commonest, 20)}" if seen else "no values"
