from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from twosample_cli import parallel
from twosample_cli.core.resampling.design import Design
from twosample_cli.core.resampling.groups import Budget, Groups
from twosample_cli.core.resampling.lingering import discounted
from twosample_cli.core.resampling.pvalue import decide
from twosample_cli.core.resampling.sums import GroupSums


def mean_test(values, design, rng, permutations=999):
    groups = Groups.of(design)
    return groups.test(lambda w: groups.by_row(w) @ values, Budget(permutations, 0.05, rng), 1e-6)


def test_the_p_value_counts_the_observed_and_ties():
    assert decide(np.array([5, 1, 2, 3.0]), 0.25).p_value == 1 / 4
    assert decide(np.array([0.1 + 0.2, 0.3, 0, 1]), 0.25).p_value == 3 / 4


@pytest.mark.parametrize("seed", range(20))
def test_the_threshold_agrees_with_the_p_value(seed):
    rng = np.random.default_rng(seed)
    alpha = rng.choice([0.01, 0.05, 0.1, 0.5])
    decision = decide(rng.integers(4, size=40) * rng.choice([-1.0, 1.0]), alpha)
    assert (decision.statistic > decision.threshold) == (decision.p_value <= alpha)


def test_labellings_are_uniform_after_the_observed(rng):
    labels = (
        np.vstack([*Groups.of(Design.of_rows([2, 4])).contrasts(Budget(15_000, 0.05, rng, False))])
        > 0
    )
    assert labels[0].tolist() == [True] * 2 + [False] * 4
    counts = Counter(map(bytes, labels[1:]))
    assert len(counts) == 15
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize(("permutations", "error"), [(3002, 1e-12), (2000, 0.02)])
def test_against_scipys_exact_permutation_test(rng, permutations, error):
    x, y = rng.normal(size=6), rng.normal(0.3, size=8)
    ours = mean_test(np.append(x, y), Design.of_rows([6, 8]), rng, permutations)
    theirs = stats.permutation_test((x, y), lambda a, b: a.mean() - b.mean(), alternative="greater")
    assert ours.p_value == pytest.approx(theirs.pvalue, abs=error)


def test_pairs_against_scipys_exact_test(rng):
    x, y = rng.normal(size=(2, 9)) + 10 * rng.normal(size=9)
    ours = mean_test(np.append(x, y), Design(np.repeat([0, 1], 9), np.tile(np.arange(9), 2)), rng)
    options = {"permutation_type": "samples", "alternative": "greater"}
    theirs = stats.permutation_test((x, y), lambda a, b: a.mean() - b.mean(), **options)
    assert (ours.p_value, ours.least_p) == pytest.approx((theirs.pvalue, 2 / 512))


def test_unequal_units_against_every_labelling_written_out(rng):
    units = np.repeat(np.arange(7), [1, 5, 2, 9, 1, 3, 4])
    values = rng.normal(size=len(units))

    def statistic(chosen):
        x, y = values[np.isin(units, chosen)], values[~np.isin(units, chosen)]
        return (x.mean() - y.mean()) * np.sqrt(len(x) * len(y) / len(values))

    ours = mean_test(values, Design((units >= 3).astype(int), units), rng)
    expected = [*map(statistic, combinations(range(7), 3))]
    assert [ours.statistic, *ours.null] == pytest.approx(expected, abs=1e-5)


def test_matched_units_are_compared_within_themselves(rng):
    units = np.sort(rng.integers(8, size=(2, 60))).ravel()
    design = Design(np.repeat([0, 1], 60), units, matched=True)
    assert mean_test(100.0 * units, design, rng).statistic == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("unit_rows", [None, 3])
def test_permuted_groups_have_the_mean_and_variance_of_permuted_rows(rng, unit_rows):
    x, y = rng.normal(size=(3003, 1)), rng.normal(size=(7002, 1))
    design = Design(np.repeat([0, 1], [3003, 7002]), unit_rows and np.arange(10_005) // unit_rows)
    sums = GroupSums.of(np.vstack([x, y]), Groups.of(design, rng), np.copy)
    decision = sums.groups.test(lambda w: sums.differences(w)[:, 0], Budget(3000, 0.05, rng), 0)
    expected = np.sqrt(3003 * 7002 / 10_005) * (x.mean() - y.mean())
    assert decision.statistic == pytest.approx(expected, abs=1e-5)
    assert (decision.null.mean(), decision.null.std()) == pytest.approx((0, 1), abs=0.08)
    assert np.linalg.norm(sums.terms[0]) == pytest.approx(decision.null.std(), abs=0.04)


@pytest.mark.parametrize("shared", [False, True])
def test_no_unit_is_on_both_sides_of_a_split_or_a_fold(rng, shared):
    labels = np.repeat([0, 1], [200, 300])
    design = Design(labels, rng.integers(30, size=500) + 100 * labels * (not shared))
    training, test = design.split(0.5, 1000, rng)
    assert sorted([*training, *test]) == list(range(500))
    assert not {*design.units[training]} & {*design.units[test]}
    assert (np.diff(labels[training]) >= 0).all()
    folds = design.folds(3)
    assert (np.sum(folds, axis=0) == 1).all()
    assert not any({*design.units[held]} & {*design.units[~held]} for held in folds)


@pytest.mark.parametrize(("walks", "least", "most"), [(True, 0.5, 1.3), (False, 0.5, 1.0)])
def test_lingering_brings_a_walks_difference_to_the_size_of_noise(rng, walks, least, most):
    groups = Groups.of(Design(np.repeat([0, 1], 16), np.arange(32), lingering=1))
    blocks = rng.normal(size=(32, 2000))
    blocks = blocks.cumsum(axis=0) if walks else blocks
    sums = discounted(np.vstack([blocks - blocks.mean(axis=0), np.zeros((2, 2000))]), groups)
    assert least < np.std(groups.observed @ sums / sums[:32].std(axis=0)) < most


@pytest.mark.parametrize("name", ["compare", "l1_me", "soft_rank", "changepoint"])
def test_the_number_of_workers_changes_nothing(name, rng, monkeypatch):
    import twosample_cli

    data = rng.normal(size=(1, 3000, 2) if name == "changepoint" else (2, 60_000, 2))
    results = []
    for workers in 1, 3:
        monkeypatch.setattr(parallel, "worker_count", lambda workers=workers: workers)
        results.append(getattr(twosample_cli, name)(*data, permutations=39).to_dict())
    assert results[0] == results[1]
