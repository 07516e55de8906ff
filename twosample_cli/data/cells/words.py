"""Columns of text, in Arrow arrays.

Arrays cross to and from numpy through their buffers: `pa.array` and `to_numpy` import pandas,
which takes longer than reading most files.
"""

from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from twosample_cli.data.cells.numerals import Numerals

Words = Any  # a pyarrow array of strings

TEXT = pa.large_string()


def _bits(array: Any, buffer: int) -> NDArray[Any]:
    packed = np.frombuffer(array.buffers()[buffer] or b"", np.uint8)[array.offset // 8 :]
    skip = array.offset % 8
    return np.unpackbits(packed, count=skip + len(array), bitorder="little")[skip:].view(bool)


def is_valid(array: Any) -> NDArray[Any]:
    if array.null_count in (0, len(array)):
        return np.full(len(array), not array.null_count)
    return _bits(array, 0)


def to_numpy(array: Any, dtype: Any, null: float) -> NDArray[Any]:
    """The values of an Arrow array whose type is `dtype`. Not to be written to."""
    values = np.frombuffer(array.buffers()[1] or b"", dtype)[array.offset :][: len(array)]
    return np.where(is_valid(array), values, null) if array.null_count else values


def from_texts(texts: Sequence[str]) -> Words:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(TEXT, len(texts), buffers)


def take(array: Any, index: NDArray[Any]) -> Any:
    """The values at `index`, and null where it is negative."""
    valid = np.packbits(index >= 0, bitorder="little")
    buffers = [pa.py_buffer(valid), pa.py_buffer(np.ascontiguousarray(index, np.int64))]
    return array.take(pa.Array.from_buffers(pa.int64(), len(index), buffers))


def concatenate(parts: Sequence[tuple[Words | None, int]]) -> Words:
    return pa.concat_arrays([pa.nulls(size, TEXT) if w is None else w for w, size in parts])


def distinct(words: Words) -> tuple[NDArray[Any], Words]:
    """Each row's index into the distinct words, -1 for null; and those words."""
    encoded = words.dictionary_encode()
    return to_numpy(encoded.indices, np.int32, -1).astype(np.intp), encoded.dictionary


def matches(words: Words, pattern: str) -> NDArray[Any]:
    import pyarrow.compute as pc

    if not len(words):  # spares compiling the pattern
        return np.zeros(0, bool)
    return _bits(pc.match_substring_regex(words, pattern), 1) & is_valid(words)


def among(words: Words, texts: Sequence[str]) -> NDArray[Any]:
    import pyarrow.compute as pc

    return _bits(pc.is_in(words.cast(TEXT), from_texts(texts)), 1)


def lengths(texts: Any) -> NDArray[Any]:
    """In bytes."""
    kind = np.int64 if texts.type == TEXT else np.int32
    return np.diff(np.frombuffer(texts.buffers()[1], kind)[texts.offset :][: len(texts) + 1])


def read_words(texts: Any, missing: Sequence[str]) -> Words:
    """Text as words alone, null where it is one of `missing`."""
    import pyarrow.compute as pc

    words = pc.utf8_trim_whitespace(texts.cast(TEXT))
    if (nulls := among(words, missing)).any():
        words = take(words, np.where(nulls, -1, np.arange(len(words))))
    if pc.string_is_ascii(words).false_count:
        codes, labels = distinct(words)
        return take(_composed(labels), codes)
    return words


def read_cells(texts: Any, numerals: Numerals) -> tuple[NDArray[Any], Words | None]:
    """Text as the numbers and the words of a `Batch`. Each distinct text is read once."""
    import pyarrow.compute as pc

    codes, labels = distinct(texts.cast(TEXT))
    labels = pc.utf8_trim_whitespace(labels)
    missing = among(labels, numerals.missing)
    plain = matches(labels, f"^(?:{numerals.plain})$") & ~missing
    numbers = np.full(len(labels) + 1, np.nan)  # the last is for the code -1
    pointed = pc.replace_substring(take(labels, np.flatnonzero(plain)), numerals.decimal, ".")
    numbers[:-1][plain] = to_numpy(pointed.cast(pa.float64()), float, np.nan)
    others = np.flatnonzero(~plain & ~missing)
    others = others[matches(take(labels, others), "[0-9]")]  # the next is slow to compile
    formatted = others[matches(take(labels, others), f"^(?:{numerals.formatted})$")]
    numbers[formatted] = [numerals.read(text) for text in take(labels, formatted).to_pylist()]
    is_word = np.isnan(numbers) & np.append(~missing, False)
    if not is_word.any():
        return numbers[codes], None
    return numbers[codes], take(_composed(labels), np.where(is_word[codes], codes, -1))


def _composed(labels: Words) -> Words:
    """Programs differ in how they compose accents, and in their spaces."""
    import pyarrow.compute as pc

    if not pc.string_is_ascii(labels).false_count:
        return labels
    return from_texts(
        [normalize("NFC", label).replace("\u00a0", " ") for label in labels.to_pylist()]
    )
