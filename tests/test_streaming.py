"""The L1 tests on more rows than they hold, on this machine and on a Dask cluster."""

import io
import os
import socket

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from test_l1 import naive_statistic

from twosample_cli import InputError, l1_me, l1_scf
from twosample_cli.data.read import cluster
from twosample_cli.data.read.files import File, spool
from twosample_cli.data.read.parquet import RowGroups
from twosample_cli.errors import TwosampleError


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


def local_cluster(workers, **options):
    quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": 50, "threads_per_worker": 1}
    return LocalCluster(
        n_workers=workers,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False},
        **quiet,
        **options,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as started, Client(started, set_as_default=False) as own:
        yield own


def test_workers_read_every_row_and_give_the_same_result(
    client, samples, folders, tmp_path, monkeypatch
):
    rows = pd.DataFrame(np.vstack(samples), columns=["u", "v"])
    rows["arm"] = np.repeat(["a", "b", "c", None], [100_000, 90_000, 19_000, 1000])
    rows.loc[150_000::7, "v"] = np.nan
    for i, start in enumerate(range(0, len(rows), 70_000)):
        rows[start : start + 70_000].to_parquet(tmp_path / f"part-{i}.parquet")
    calls = [(folders, {}), ([tmp_path], {"by": "arm", "group": ["b", "a"]})]
    expected = [l1_me(*sources, **options) for sources, options in calls]
    monkeypatch.setattr(RowGroups, "__call__", lambda *_: pytest.fail("rows were read here"))
    for (sources, options), local in zip(calls, expected, strict=True):
        result = l1_me(*sources, **options, scheduler=client.scheduler.address)
        assert result.statistic == pytest.approx(local.statistic, rel=1e-9)
        assert (result.samples, result.notes) == (local.samples, local.notes)


def test_a_worker_without_the_package_is_named(client, folders):
    def hide():
        import sys

        sys.hidden, sys.modules["twosample_cli"] = __import__("twosample_cli"), None

    def restore():
        import sys

        sys.modules["twosample_cli"] = sys.hidden

    worker = min(client.nthreads())
    client.run(hide, workers=[worker])
    try:
        with pytest.raises(TwosampleError, match=f"worker at {worker} cannot import twosample_cli"):
            l1_me(*folders, scheduler=client.scheduler.address)
    finally:
        client.run(restore, workers=[worker])


def test_a_temporary_copy_is_read_here(client, tmp_path):
    copy, shared = spool("-", io.BytesIO(b"1")), File("a", tmp_path)
    with cluster.connected(client.scheduler.address) as own:
        here, there = own.map(lambda _: os.getpid(), [[copy], [shared]])
    assert here == os.getpid() != there


def test_a_file_that_workers_cannot_see_is_named(client, tmp_path):
    with (
        pytest.raises(TwosampleError, match=r"cannot see .*elsewhere"),
        cluster.connected(client.scheduler.address, [str(tmp_path / "elsewhere")]),
    ):
        pass


def test_the_tasks_of_a_worker_that_dies_run_elsewhere(client, folders):
    def die_at_the_next_task(dask_worker):
        dask_worker.execute = lambda *_, **__: os._exit(1)

    doomed = min(client.nthreads())
    client.run(die_at_the_next_task, workers=[doomed])
    result = l1_me(*folders, scheduler=client.scheduler.address)
    assert result.statistic == pytest.approx(l1_me(*folders).statistic, rel=1e-9)
    assert doomed not in client.nthreads()


def test_a_cluster_without_workers_is_named_before_any_reading(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0)
    with local_cluster(0) as empty, pytest.raises(TwosampleError, match="has no workers"):
        l1_me("unread.parquet", "unread.parquet", scheduler=empty.scheduler_address)


def test_a_scheduler_that_is_lost_on_the_way_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": 0.2}),  # for closing the cluster
        local_cluster(1, processes=False, protocol="tcp") as doomed,
        pytest.raises(TwosampleError, match=r"scheduler at .* was lost"),
        cluster.connected(doomed.scheduler_address) as own,
    ):
        for _ in own.map(abs, range(20)):
            doomed.sync(doomed.scheduler.close)


def test_an_unreachable_scheduler_is_named_before_any_reading(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:  # bound, so nobody else has it, but not listening
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            l1_me("unread.parquet", "unread.parquet", scheduler=address)
