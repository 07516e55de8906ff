"""Every command writes every file that it offers. Quick, so that it runs at the lowest versions."""

import pytest
from conftest import SAMPLES

from twosample_cli.registry import REGISTRY


@pytest.mark.parametrize("name", REGISTRY)
def test_a_command_writes_its_files(twosample, tmp_path, name):
    inputs = ["sensor.csv"] if name == "changepoint" else ["before.csv", "after.csv"]
    files = {"--plot": "a.png", "--output": "a.html"}
    files |= {"--scores": "a.csv"} if name in ("changepoint", "compare") else {}
    options = [part for option, file in files.items() for part in (option, tmp_path / file)]
    arguments = *(SAMPLES / file for file in inputs), *options, "--fail-on-reject"
    assert twosample(name.replace("_", "-"), *arguments).status == 3
    assert all((tmp_path / file).stat().st_size > 1000 for file in files.values())
