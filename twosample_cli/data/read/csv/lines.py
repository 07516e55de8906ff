"""The lines of a text file, decoded."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from twosample_cli.data.phrases import quote
from twosample_cli.data.read.files import File, wrong_encoding
from twosample_cli.errors import InputError

MAX_LINE = 1 << 20  # characters
HEAD_LINES, HEAD_CHARACTERS = 200, 1 << 16


@contextmanager
def open_lines(file: File, encoding: str, skip: int) -> Iterator[Iterator[str]]:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))

    def checked(text: io.TextIOWrapper) -> Iterator[str]:
        line = text.readline(MAX_LINE + 1).removeprefix("\ufeff")
        while line:
            if line.count("\0") > len(line) // 4:  # every other byte of UTF-16
                raise UnicodeError
            if "\0" in line:
                raise InputError(f"{file.name} has a NUL byte in {quote(line)}. Remove it.")
            if len(line) > MAX_LINE:
                raise InputError(
                    f"{file.name} has a line past the limit of {MAX_LINE:,} characters."
                )
            yield line
            line = text.readline(MAX_LINE + 1)

    try:
        with io.TextIOWrapper(file.open(), encoding, newline="") as text:
            yield islice(checked(text), skip, None)
    except UnicodeError:
        raise wrong_encoding(file, encoding) from None
    except csv.Error as error:
        raise InputError(f"{file.name} has a misplaced or unclosed quote: {error}.") from None
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{file.name} cannot be read; it may be cut off: {error}") from None


def read_head(lines: Iterator[str]) -> list[str]:
    """The first lines, ending outside quotes where it can."""
    head: list[str] = []
    characters = quotes = 0
    for line in lines:
        head.append(line)
        characters += len(line)
        quotes += line.count('"')
        enough = len(head) >= HEAD_LINES or (characters > HEAD_CHARACTERS and len(head) >= 12)
        if enough and (quotes % 2 == 0 or len(head) >= 2 * HEAD_LINES):
            break
    return head
