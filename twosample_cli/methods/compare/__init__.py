"""compare: whether samples differ, how much, and where."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from twosample_cli.core.arrays import Array
from twosample_cli.core.compare.joint import together
from twosample_cli.data.columns.breakages import SURPRISE
from twosample_cli.data.samples import Holding, Samples
from twosample_cli.data.table import whole_name
from twosample_cli.methods.base import Finding, Method, budget_of, require_exact_fits, require_rows
from twosample_cli.methods.compare.breakages import stray_values
from twosample_cli.methods.compare.contrasts import Ledger
from twosample_cli.methods.compare.copies import near_copies
from twosample_cli.methods.compare.explanation import explain
from twosample_cli.methods.compare.pair import Fitted, Pair, raw_rows, rows_to_fit
from twosample_cli.methods.compare.pictures import column_pictures
from twosample_cli.methods.compare.segments import segments
from twosample_cli.options import SizedSettings, option
from twosample_cli.parallel import ONE_BLAS_THREAD
from twosample_cli.progress import track
from twosample_cli.result import Breakage, ColumnChange, Effect, Note

MOST_SAMPLES = 20


@dataclass(frozen=True, kw_only=True)
class CompareSettings(SizedSettings):
    scores: bool = option(False, "Give each row a held-out score, in the result's `scores`.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("scores", not isinstance(self.scores, str), "True or False")


@ONE_BLAS_THREAD  # its own threads do better, and give the same digits on any number of cores
def run(samples: Samples, settings: CompareSettings, rng: np.random.Generator) -> Finding:
    """Say whether two or more samples differ, how much, and in which columns. Start here."""
    require_rows(samples, 2)
    rows = len(samples.labels)
    chosen = rng.choice(rows, min(rows, rows_to_fit(len(samples.encoding.columns))), replace=False)
    fitted = Fitted.of(raw_rows(samples, chosen), samples.encoding, partial=rows > 2 * len(chosen))
    if settings.exact:
        width = sum(view.width for view in fitted.views) + fitted.coding.counts.shape[1]
        require_exact_fits(samples, 20 * width * sum(samples.usable_rows), all_pairs=False)
    codes, places = fitted.coding(samples.raw), list(combinations(range(len(samples.names)), 2))
    budget = replace(budget_of(settings, rng), enumerate=len(places) == 1)
    pairs = [
        Pair.compare(
            samples,
            own,
            fitted,
            codes,
            budget,
            settings.exact,
            bool(settings.scores) and not own[0],
        )
        for own in (track(places, "Comparing pairs", len(places)) if places[1:] else places)
    ]
    decision, tests = together([pair.test for pair in pairs], settings.alpha)
    if samples.units is not None:
        plain = together([pair.plain or pair.test for pair in pairs], settings.alpha)[0]
        decision = replace(decision, independent_p=plain.p_value)
    pairs = [replace(pair, test=test) for pair, test in zip(pairs, tests, strict=True)]
    against_first = pairs[: len(samples.names) - 1]
    pairs.sort(key=lambda pair: (pair.test.decision.p_value, -pair.effect.auc))
    differing = [own for own in pairs if own.test.decision.p_value <= settings.alpha]

    # What is said of places and segments, and drawn, is of the pair that differs most clearly:
    # with the first sample, if any differs from that.
    pair = next((own for own in differing if not own.places[0]), pairs[0])
    ledger = Ledger(pairs)
    accounts, rules = ledger.accounts(pair), segments(pair)
    explanation = explain(pair, accounts)
    by_column = ledger.across_pairs() if pairs[1:] else tuple(own.change for own in accounts)
    effect = max((own.effect for own in differing or pairs), key=lambda effect: effect.low)
    details: dict[str, Any] = {
        "effect": _at_least(effect, by_column),
        "by_column": by_column,
        "segments": tuple(segment for segment, _ in rules),
        "contrasts": ledger.contrasts() if pairs[1:] else None,
        "locations": explanation.locations,
        "pictures": (
            *explanation.pictures,
            *column_pictures(pair, accounts),
            *(own for _, own in rules[:2]),
        ),
        "pictured": pair.samples.names,
        "scores": _scores(samples, against_first) if settings.scores else None,
    }
    parameters = {
        "form": "exact" if all(own.test.exact for own in pairs) else "linear",
        "leading_view": pair.test.leading_view,
        "views": pair.test.view_p,
    }
    notes = (*explanation.notes, *near_copies(samples, rng))
    if settings.scores and samples.rest:
        notes += (Note("scored-rows", f"Only the {rows:,} rows that were used have scores."),)
    return Finding(
        decision,
        parameters,
        details,
        notes=notes,
        breakages=tuple(_breakages(samples, against_first)),
    )


def _at_least(effect: Effect, columns: Sequence[ColumnChange]) -> Effect:
    """Rows differ no less than any one of their columns, which needs no classifier to measure."""
    share = max([effect.share, *(own.share or 0 for own in columns if own.kind != "none")])
    return replace(effect, share=share, share_high=min(effect.share_high + share - effect.share, 1))


def _breakages(samples: Samples, pairs: Sequence[Pair]) -> Iterator[Breakage]:
    """At most one for a column in each later sample, and none where the loader found its cause."""
    for pair in pairs:
        told = {whole_name(own.column) for own in samples.breakages}
        units, n = pair.samples.units, pair.design.n
        for j, column in enumerate(samples.encoding.columns):
            # So many odd rows would show in the column's own evidence.
            if whole_name(column.name) not in told and pair.blame.margin_strength[j] > SURPRISE / 2:
                sides = None if units is None else (units[:n], units[n:])
                if found := next(
                    stray_values(pair.sides.cells(j), pair.samples.names, sides), None
                ):
                    told.add(whole_name(column.name))
                    yield replace(found, column=whole_name(column.name))


def _scores(samples: Samples, pairs: Sequence[Pair]) -> dict[str, Array]:
    """Each later sample is scored against the first, and the first by its mean against them all."""
    sides = [np.split(pair.scores, [pair.design.n]) for pair in pairs]
    logits = np.concatenate(
        [np.mean([own[0] for own in sides], axis=0), *(own[1] for own in sides)]
    )
    table = {"sample": np.array(samples.names, object)[samples.labels], "row": samples.file_rows}
    for name, cells in samples.ids(np.arange(len(logits))).items():
        table[f"{name} (id)" if name in (*table, "score") else name] = cells
    return table | {"score": 0.5 + np.tanh(logits / 2) / 2}


COMPARE = Method(
    "compare",
    CompareSettings,
    run,
    Holding(samples=MOST_SAMPLES, encoded=False),
    undecided={"effect": Effect(0.5, 0.5, 0.5), "by_column": (), "segments": ()},
)
