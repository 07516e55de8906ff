from collections import Counter

import numpy as np
import pytest
from scipy import stats

from twosample_cli import parallel
from twosample_cli.core.permutation import GroupSums, contrasts, decide, labellings, permute


def test_the_p_value_counts_the_observed_and_ties():
    assert decide(np.array([5, 1, 2, 3.0]), 0.25).p_value == 1 / 4
    assert decide(np.array([0.1 + 0.2, 0.3, 0, 1]), 0.25).p_value == 3 / 4


@pytest.mark.parametrize("seed", range(20))
def test_the_threshold_agrees_with_the_p_value(seed):
    rng = np.random.default_rng(seed)
    alpha = rng.choice([0.05, 0.1, 0.5])
    decision = decide(rng.integers(4, size=40) * rng.choice([-1.0, 1.0]), alpha)
    assert (decision.statistic > decision.threshold) == (decision.p_value <= alpha)


def test_labellings_are_uniform_after_the_observed(rng):
    labels = np.vstack(list(labellings(2, 4, 15_000, rng)))
    assert labels[0].tolist() == [True] * 2 + [False] * 4
    counts = Counter(map(bytes, labels[1:]))
    assert len(counts) == 15
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_against_scipys_exact_permutation_test(rng):
    x, y = rng.normal(size=6), rng.normal(1, size=8)
    pooled = np.concatenate([x, y])
    ours = decide(permute(lambda labels: contrasts(labels) @ pooled, 6, 8, 20_000, rng), 0.05)
    theirs = stats.permutation_test((x, y), lambda a, b: a.mean() - b.mean(), alternative="greater")
    assert ours.p_value == pytest.approx(theirs.pvalue, abs=0.01)


def test_permuted_groups_have_the_mean_and_variance_of_permuted_rows(rng):
    x, y = rng.normal(size=(3001, 1)), rng.normal(size=(7003, 1))
    sums = GroupSums.of(x, y, lambda rows: rows, rng)
    values = permute(lambda labels: sums.differences(labels)[:, 0], *sums.groups, 3000, rng)
    assert values[0] == pytest.approx(np.sqrt(3001 * 7003 / 10_004) * (x.mean() - y.mean()))
    assert (values.mean(), values.std()) == pytest.approx((0, 1), abs=0.08)


@pytest.mark.parametrize("name", ["compare", "l1_me", "soft_rank", "changepoint"])
def test_the_number_of_workers_changes_nothing(name, rng, monkeypatch):
    import twosample_cli

    data = rng.normal(size=(1, 3000, 2) if name == "changepoint" else (2, 60_000, 2))
    results = []
    for workers in 1, 3:
        monkeypatch.setattr(parallel, "worker_count", lambda workers=workers: workers)
        results.append(getattr(twosample_cli, name)(*data, permutations=39).to_dict())
    assert results[0] == results[1]
