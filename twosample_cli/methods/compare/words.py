"""Numbers as a reader wants them."""

import numpy as np

from twosample_cli.data.encode.encoding import Column


def from_to(a: float, b: float, *, suffix: str = "", joint: str = " to ") -> str:
    """Both numbers with just enough digits to show how they differ."""
    gap = abs(a - b)
    if not 1e-6 < gap < 1e12 or max(abs(a), abs(b)) >= 1e15:
        return f"{a:.6g}{suffix}{joint}{b:.6g}{suffix}"
    decimals = max(0, -int(np.floor(np.log10(gap / 3))))
    # Whole percents will do, but 6.9 is not 7.
    decimals = max(decimals, int(not suffix and min(abs(a), abs(b)) < 10 and bool(a % 1 or b % 1)))
    first, second = (f"{round(value, decimals) + 0.0:,.{decimals}f}" for value in (a, b))
    first, second = (
        f"{value:.2g}" if value and not float(text.replace(",", "")) else text
        for value, text in ((a, first), (b, second))
    )
    return f"{first}{suffix}{joint}{second}{suffix}"


def percents(a: float, b: float, joint: str = " to ") -> str:
    return from_to(100 * a, 100 * b, suffix="%", joint=joint)


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0295 else f"{100 * share:.2g}%"


def shown(column: Column, value: float) -> str:
    cell = column.show(value)
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:,.0f}" if 1e4 <= abs(cell) < 1e15 and not cell % 1 else f"{cell + 0.0:.7g}"


def joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
