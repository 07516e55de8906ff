"""What each column is: numbers, categories, or something to leave out."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample_cli.data.columns.counters import (
    ID_NAME,
    IDENTIFIER,
    INDEX_NAME,
    TIMESTAMP,
    numeric_label,
    spelled,
)
from twosample_cli.data.phrases import quote
from twosample_cli.data.sample.reservoir import Pool
from twosample_cli.errors import InputError

EMPTY, FREE_TEXT = "empty", "free text"
MOST_CODES = 10  # distinct numbers that may be codes among words, as in 0, 1, 2, 3+
TEXT_NAME = re.compile(r"(.* )?(comments?|notes?|remarks?|description|text)")
MEASURE = r"^[^\pL\d]{0,3}\d[\d.,' ]*( ?[^\d\s]{1,8})?$"


@dataclass(frozen=True)
class Role:
    kind: str  # "number", "category" or "time"
    unfit: str | None = None  # why it is left out unless the user insists


def find_role(name: str, pool: Pool, column: int, dated: bool) -> Role:
    if pool.missing[column] == pool.rows:
        return Role("number", EMPTY)
    if dated:
        return Role("time", TIMESTAMP)
    if not pool.words[column]:
        return Role("number", numeric_label(name, pool, column))
    return _text_role(name, pool, column)


def _text_role(name: str, pool: Pool, column: int) -> Role:
    from twosample_cli.data.cells.times import mostly_times
    from twosample_cli.data.cells.words import distinct, from_texts

    codes, words = distinct(pool.batch.words.get(column, from_texts([])))
    numbers = pool.batch.numbers[:, column]
    word_counts = np.bincount(codes[codes >= 0], minlength=len(words))
    number_counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)[1]
    counts = np.concatenate([word_counts, number_counts])
    label = spelled(name)
    named_id = ID_NAME.fullmatch(label) or INDEX_NAME.fullmatch(label)
    if named_id and len(counts) >= min(max(20, 0.1 * counts.sum()), 0.5 * counts.sum()) > 2:
        return Role("category", IDENTIFIER)
    if pool.numbers[column]:
        _refuse_stray_words(name, pool, column, len(words), len(number_counts))
    elif mostly_times(words):
        return Role("time", TIMESTAMP)
    if len(words) > 2 * MOST_CODES:
        _refuse_units(name, pool, column, words)
    return Role("category", _unique_text(label, words, counts))


def _unique_text(label: str, words: Any, counts: NDArray[Any]) -> str | None:
    """Values that hardly ever recur say nothing about a distribution."""
    from twosample_cli.data.cells.words import matches

    cells, singles = counts.sum(), int((counts == 1).sum())
    sentences = len(words) > 0 and matches(words, r"\S+ \S+ \S+ \S").mean() >= 0.5
    # Twice, because both samples may list the same things.
    rare = len(counts) >= 10 and counts[counts <= 2].sum() >= 0.8 * cells
    unique = rare or singles == cells >= 6
    if sentences or TEXT_NAME.fullmatch(label):
        return FREE_TEXT if unique or singles >= max(2, len(counts) / 4) else None
    return IDENTIFIER if unique else None


def _refuse_stray_words(name: str, pool: Pool, column: int, words: int, numbers: int) -> None:
    """`words` and `numbers` count distinct values. Codes and ids may mix them; measures do not."""
    tallies = [sample.tally for sample in pool.samples]
    worded = next(sample for sample in pool.samples if sample.tally.words[column])
    row, word = worded.tally.first_word[column]
    numeric = [sample.table for sample in pool.samples if not sample.tally.words[column]]
    if numeric and numeric[0] is not worded.table and not worded.tally.numbers[column]:
        raise InputError(
            f"Column {quote(name)} holds numbers in {numeric[0].name} but text, such as "
            f"{quote(word)}, in {worded.table.name}. Make them agree, or use --exclude."
        )
    cells = sum(tally.words[column] for tally in tallies)
    share = cells / (cells + pool.numbers[column])
    codes = numbers <= MOST_CODES and cells >= 3 and share >= 0.02
    ids = words > 2 * MOST_CODES and share >= 0.1
    if not (codes or ids) and (share <= 0.5 or (numbers > MOST_CODES and words <= 5)):
        remedy = "check --decimal" if re.fullmatch("[-0-9.,]*[0-9]", word) else "use --exclude"
        raise InputError(
            f"{worded.table.name}, row {row + 1:,}: {quote(word)} in column {quote(name)} is not "
            f"a number. If it means missing, give --na-values {quote(word)}; if not, mend it "
            f"or {remedy}."
        )


def _refuse_units(name: str, pool: Pool, column: int, words: Any) -> None:
    """Measures such as "12 kg" or "<0.1" would otherwise pass for ids or categories."""
    import pyarrow.compute as pc

    from twosample_cli.data.cells.words import matches

    if matches(words, MEASURE).mean() < 0.9:
        return
    if len(pc.replace_substring_regex(words, r"[-\d.,' ]", "").unique()) <= 3:
        worded = next(sample for sample in pool.samples if sample.tally.words[column])
        row, word = worded.tally.first_word[column]
        raise InputError(
            f"{worded.table.name}, row {row + 1:,}: {quote(word)} in column {quote(name)} is not "
            "a plain number. Remove units from the cells, check --decimal, or use --exclude."
        )
