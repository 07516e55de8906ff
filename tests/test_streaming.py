"""The L1 tests on more rows than they hold, on this machine and on a Dask cluster."""

import os
import socket

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from test_l1 import naive_statistic

from twosample_cli import InputError, l1_me, l1_scf


@pytest.fixture(scope="module")
def samples():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(120_000, 2)), rng.normal([0.04, 0], size=(90_000, 2))
    return x[np.argsort(x[:, 0])], y


@pytest.fixture(scope="module")
def folders(samples, tmp_path_factory):
    paths = [tmp_path_factory.mktemp("parts") for _ in samples]
    for path, rows in zip(paths, samples, strict=True):
        for i, part in enumerate(np.array_split(rows, 6)):
            pd.DataFrame(part, columns=["u", "v"]).to_parquet(path / f"part-{i}.parquet")
    return paths


def test_streamed_rows_against_the_formula(samples, folders):
    at = np.array([[0.5, 0], [-1, 1]])
    result = l1_me(*folders, at=at, bandwidth=1, scale="none")
    features = (np.exp(-((rows[:, None] - at) ** 2).sum(axis=2) / 2) for rows in samples)
    assert result.parameters["form"] == "streamed"
    assert result.statistic == pytest.approx(naive_statistic(*features), rel=1e-5)


@pytest.mark.parametrize("test", [l1_me, l1_scf])
def test_every_row_is_used_whatever_the_format(test, samples, folders, save):
    files = (
        save(f"{i}.csv", pd.DataFrame(rows, columns=["u", "v"])) for i, rows in enumerate(samples)
    )
    from_text, from_parts = test(*files), test(*folders)
    assert from_text.reject
    assert [sample.rows_used for sample in from_text.samples] == [120_000, 90_000]
    assert from_text.statistic == pytest.approx(from_parts.statistic)


def test_permutations_say_that_they_took_a_subsample(folders):
    result = l1_me(*folders, calibration="permutation", permutations=19)
    assert result.parameters["form"] == "subsample"
    assert [sample.rows_used for sample in result.samples] == [50_000, 50_000]


def test_a_cluster_gives_the_same_result_also_when_a_worker_dies(folders):
    expected = l1_me(*folders).statistic
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        address = cluster.scheduler_address
        assert l1_me(*folders, scheduler=address).statistic == pytest.approx(expected, rel=1e-9)
        with Client(cluster) as client:
            doomed = min(cluster.scheduler.workers)

            def die_at_the_next_task(dask_worker):
                dask_worker.execute = lambda *_, **__: os._exit(1)

            client.run(die_at_the_next_task, workers=[doomed])
        assert l1_me(*folders, scheduler=address).statistic == pytest.approx(expected, rel=1e-9)
        assert doomed not in cluster.scheduler.workers


def test_an_unreachable_scheduler_is_named_before_any_reading():
    with socket.socket() as reserved:  # bound, so nobody else has it, but not listening
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            l1_me("unread.parquet", "unread.parquet", scheduler=address)
