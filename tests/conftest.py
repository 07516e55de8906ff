import json
import os
import subprocess
import sys
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from twosample_cli import cli

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
SCHEMA = json.loads((files("twosample_cli") / "result" / "schema.json").read_text())
# Tests run side by side, and BLAS threads that wait for a busy core cost more than they save.
threadpool_limits(1)
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# The installed command is beside the interpreter, whether or not its environment is active.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

# Columns of n cells that are hard on arithmetic.
AWKWARD = [
    lambda rng, n: rng.normal(size=n) * 10.0 ** rng.choice([-300, 0, 3, 300]),
    lambda rng, n: rng.choice([0, 1, np.nan], n, p=rng.dirichlet([1, 1, 1])),
    lambda rng, n: rng.choice([-np.inf, np.inf, 0, 2.5, 7], n),
    lambda rng, n: rng.poisson(rng.choice([0.01, 3, 500]), n),
    lambda rng, n: np.full(n, rng.choice([np.nan, 1, 2])),
    lambda rng, n: rng.choice(["a", "b", "c", None][: rng.integers(1, 5)], n),
    lambda rng, n: [f"k{i}" for i in rng.zipf(1.5, n) + rng.choice([0, 9])],
]


def checked(document):
    """A result's JSON, once it is known to be strict, valid and consistent."""
    document = json.loads(json.dumps(document, allow_nan=False))
    jsonschema.Draft202012Validator(SCHEMA).validate(document)
    assert document["reject"] == (document["statistic"] > document["threshold"])
    if "uncalibrated" not in [note["code"] for note in document["notes"]]:
        assert document["reject"] == (document["p_value"] <= document["alpha"])
    return document


def notes(result):
    return {note.code: note.message for note in result.notes}


def shell(command, **options):
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True, **options
    )


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return checked(json.loads(self.out))


@pytest.fixture
def twosample(capsys, monkeypatch):
    """Runs the command in this process, on a terminal 80 characters wide."""
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TWOSAMPLE_DEBUG", "1")

    def run(*arguments):
        status = cli.run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def save(tmp_path):
    def saved(name, table):
        pd.DataFrame(table).rename(columns=lambda c: f"c{c}" if isinstance(c, int) else c).to_csv(
            tmp_path / name, index=False
        )
        return tmp_path / name

    return saved
