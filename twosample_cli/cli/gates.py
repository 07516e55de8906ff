"""Whether a result passes the gates that were asked for, and why."""

from collections.abc import Sequence
from typing import NamedTuple

from twosample_cli.render.text import listed, printable
from twosample_cli.result import Result


class Check(NamedTuple):
    failed: bool
    why: str


def rejection_check(result: Result) -> Check:
    if result.batches:
        last = result.batches[-1]
        p = "" if last.p_value is None else f" (p = {last.p_value:.3g}, alpha {result.alpha:g})"
        return Check(
            last.alarm, printable(f"{last.name} {'alarms' if last.alarm else 'is ordinary'}{p}")
        )
    what = "difference" if result.change_points is None else "change"
    found = f"{'a' if result.reject else 'no'} {what} was found"
    if result.design and result.design.too_few:
        found = "there were too few units to decide"
    return Check(result.reject, f"{found} (p = {result.p_value:.3g}, alpha {result.alpha:g})")


def size_check(result: Result, most: float) -> Check:
    low = result.effect.low if result.effect else 0.5
    side = "above" if low > most else "not above"
    return Check(low > most, f"the AUC's interval starts at {low:.3f}, {side} {most:g}")


def judge(result: Result, checks: Sequence[Check]) -> Check:
    """Any gate also fails on a breakage. With no gate there is nothing to say."""
    if not checks:
        return Check(False, "")
    broken = list(
        dict.fromkeys(breakage.column for breakage in result.breakages if breakage.column)
    )
    reasons = [f"{listed(broken, 5)} broke (--exclude accepts a column)"] if broken else []
    reasons += [check.why for check in checks if check.failed]
    changed = [own.name for own in result.by_column or () if own.kind != "none"]
    if changed and any(check.failed for check in checks):
        reasons.append(f"{listed(changed, 5)} changed")
    if reasons:
        return Check(True, f"Gate failed: {'; '.join(reasons)}.")
    return Check(False, f"Gate passed: {'; '.join(check.why for check in checks)}; nothing broke.")
