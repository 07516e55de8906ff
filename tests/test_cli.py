"""Exit statuses, streams and files."""

import json
import os
import pty
import re
import signal
import subprocess
import sys

import pytest
from conftest import SAMPLES, shell
from threadpoolctl import threadpool_info, threadpool_limits

from twosample_cli import parallel

BEFORE, AFTER = SAMPLES / "before.csv", SAMPLES / "after.csv"
HEAVY = ("pyarrow", "scipy", "pandas", "ot", "matplotlib", "distributed")
SLOW = ["twosample", "compare", BEFORE, AFTER, "--permutations", "999999"]


def imported(*arguments):
    script = "import sys; from twosample_cli.cli import run; run(sys.argv[1:]); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    return set(HEAVY) & set(output.splitlines()[-1].split())


def test_only_what_is_needed_is_imported():
    assert imported("--help") == set()
    assert imported("l1-me", BEFORE, AFTER) == {"pyarrow"}
    assert imported("changepoint", SAMPLES / "sensor.csv") == {"pyarrow"}


def test_status_3_only_on_request_and_rejection(twosample):
    assert twosample("mmd", BEFORE, AFTER).status == 0
    assert twosample("mmd", BEFORE, AFTER, "--fail-on-reject").status == 3
    assert twosample("mmd", BEFORE, AFTER, "-c", "basket", "--fail-on-reject").status == 0
    assert twosample("changepoint", SAMPLES / "sensor.csv", "--fail-on-reject").status == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([BEFORE], "two files"),
        ([BEFORE, "nowhere.csv"], "nowhere.csv"),
        ([BEFORE, AFTER, "--alpha", "often"], "--alpha"),
        ([BEFORE, AFTER, "--permutations", 9], "never reject"),
        ([BEFORE, AFTER, "--wrong"], "--wrong"),
        ([BEFORE, AFTER, "-c", "height"], "height"),
        ([BEFORE, AFTER, "--plot", "a.gif"], ".png"),
        ([BEFORE, AFTER, "-o", "nowhere/a.json"], "does not exist"),
        ([SAMPLES / "penguins.csv", "--by", "species"], "Gentoo"),
    ],
)
def test_bad_usage_is_a_short_error_with_status_2(twosample, arguments, cause):
    outcome = twosample("l1-me", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
    assert len(outcome.err.splitlines()) <= 2


def test_groups_are_in_the_order_given(twosample):
    groups = "--by", "species", "--group", "Gentoo", "--group", "Adelie"
    found = twosample("l1-me", SAMPLES / "penguins.csv", *groups, "--json").json
    assert [(own["name"], own["rows"]) for own in found["samples"]] == [
        ("Gentoo", 124),
        ("Adelie", 152),
    ]


def test_an_input_is_never_overwritten(twosample, tmp_path):
    data, link = tmp_path / "a.csv", tmp_path / "link.csv"
    data.write_bytes(BEFORE.read_bytes())
    link.symlink_to(data)
    for target in data, link:
        assert twosample("mmd", data, AFTER, "-o", target).status == 2
    assert shell(f"twosample mmd - {AFTER} -o {data} < {data}").returncode == 2
    assert data.read_bytes() == BEFORE.read_bytes()


def test_a_failed_run_leaves_an_earlier_output(twosample, tmp_path):
    output = tmp_path / "result.json"
    assert twosample("mmd", BEFORE, AFTER, "-o", output).out == ""
    earlier = output.read_text()
    assert twosample("mmd", BEFORE, "nowhere.csv", "-o", output).status == 2
    assert json.loads(output.read_text()) == json.loads(earlier)
    assert list(tmp_path.iterdir()) == [output]


def test_pipes_give_the_result_of_files(twosample):
    piped = shell(f"gzip -c {BEFORE} | twosample compare - <(cat {AFTER}) --json")
    assert piped.stderr == ""
    expected = twosample("compare", BEFORE, AFTER, "--json").json
    assert json.loads(piped.stdout)["statistic"] == expected["statistic"]


def test_a_closed_pipe_is_quiet():
    outcome = shell(f"twosample mmd {BEFORE} {AFTER} | true")
    assert (outcome.returncode, outcome.stderr) == (0, "")


@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
@pytest.mark.parametrize("arguments", [f"mmd {BEFORE} {AFTER}", "--help"], ids=["mmd", "help"])
def test_an_unwritable_output_is_no_bug(arguments, redirection):
    outcome = shell(f"twosample {arguments} {redirection}")
    assert (outcome.returncode, outcome.stderr[:38]) == (
        2,
        "error: Cannot write to standard output",
    )


def test_termination_removes_the_copy_of_piped_input(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    command = ["twosample", "mmd", "-", AFTER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as process:
        process.stdin.write(b"1\n" * 2**17)  # more than a pipe holds, so the copy has begun
        process.stdin.flush()
        assert len(list(tmp_path.iterdir())) == 1
        process.terminate()
        assert process.wait() == 143
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "start"), [("a.html", b"<!doctype"), ("a.png", b"\x89PNG")])
def test_the_output_is_what_its_name_says(twosample, tmp_path, name, start):
    twosample("mmd", BEFORE, AFTER, "-o", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(("bandwidth", "status"), [(1e-300, 2), (1e-15, 0), (1e15, 0), (1e300, 2)])
def test_a_far_bandwidth_runs_or_is_refused(twosample, bandwidth, status):
    assert twosample("mmd", BEFORE, AFTER, "--bandwidth", bandwidth).status == status


def test_overlapping_calls_leave_the_blas_threads_as_they_were(monkeypatch):
    monkeypatch.setattr(parallel, "worker_count", lambda: 2)
    parallel._blas.cache_clear()
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        first, second = (parallel.ordered_map(abs, range(9)) for _ in range(2))
        assert (next(first), next(second), sum(first), sum(second)) == (0, 0, 36, 36)
        assert threadpool_info() == before


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_colour_on_a_terminal_unless_declined(no_colour):
    terminal, device = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_colour, "TERM": "xterm"}
    subprocess.run(["twosample", "mmd", BEFORE, AFTER], stdout=device, env=environment, check=True)
    assert bool(re.search(rb"\x1b\[[0-9;]*31m", os.read(terminal, 4096))) != bool(no_colour)


def test_long_work_shows_progress_and_stops_cleanly_on_ctrl_c(tmp_path):
    terminal, device = pty.openpty()
    with subprocess.Popen(
        [*SLOW, "-o", tmp_path / "result.json"],
        stderr=device,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(device)
        shown = b""
        while not re.search(rb"Permuting.*\d:\d\d:\d\d", shown):
            shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert list(tmp_path.iterdir()) == []
