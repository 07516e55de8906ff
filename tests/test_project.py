"""The manual, the completions and the package, as a user meets them."""

import json
import re
import shutil
import zipfile
from dataclasses import fields

import pytest
from conftest import ROOT, SAMPLES, checked, shell

from twosample_cli.api import option_groups
from twosample_cli.cli.outputs import output_group
from twosample_cli.methods import load
from twosample_cli.options import flag
from twosample_cli.registry import REGISTRY

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Blocks marked sh, console or python are run. Those marked bash need something else, as a cluster.
EXAMPLES = [
    pytest.param(kind, text, id=f"{page.name}-{number}")
    for page in PAGES
    for number, (kind, text) in enumerate(
        re.findall(r"```(sh|console|python)\n(.*?)```", page.read_text(), re.DOTALL)
    )
]


def words(text):
    """Without the numbers, whose last digits depend on the machine's linear algebra."""
    return " ".join(re.findall("[A-Za-z_]+", text))


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.mark.parametrize(("kind", "text"), EXAMPLES)
def test_an_example_in_the_manual(kind, text, tmp_path, monkeypatch):
    (tmp_path / "sample_data").symlink_to(SAMPLES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    if "jq " in text and not shutil.which("jq"):
        pytest.skip("jq is not installed")
    if kind == "python":
        exec(text, {})
        return
    command, _, shown = (
        text.removeprefix("$ ").partition("\n") if kind == "console" else (text, "", "")
    )
    outcome = shell("set -e\n" + command.replace("uv run ", ""))
    assert outcome.returncode == 0, outcome.stderr
    assert words(shown) in words(outcome.stdout)


@pytest.mark.parametrize("name", REGISTRY)
def test_every_command_and_option_is_in_the_manual(name):
    manual, method = "".join(page.read_text() for page in PAGES), load(name)
    groups = *option_groups(method), output_group(method.name)
    names = [f"`{method.name}`", *(flag(entry.name) for group in groups for entry in fields(group))]
    assert [name for name in names if name not in manual] == []


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests" / "released").glob("*.json")), ids=lambda path: path.name
)
def test_a_stored_result_passes_the_schema(path):
    assert checked(json.loads(path.read_text()))["schema_version"] == 1


def test_links_in_the_manual_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_completions_are_not_stale(tmp_path):
    assert shell(f"{ROOT}/completions/generate {tmp_path}").returncode == 0
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made.pop("__init__.pyi") == (ROOT / "twosample_cli" / "__init__.pyi").read_text()
    assert made == {name: (ROOT / "completions" / name).read_text() for name in made}
    assert len(made) == 3


@pytest.mark.parametrize(
    "command",
    [
        "source twosample.bash; COMP_WORDS=(twosample l1-me --loc) COMP_CWORD=2;"
        "_twosample_completion twosample; echo $COMPREPLY",
        pytest.param(
            "zsh -fc 'compdef() { :; }; _arguments() { echo $@; }; source _twosample;"
            "words=(twosample l1-me --loc) CURRENT=3; _twosample_completion'",
            marks=needs("zsh"),
        ),
        pytest.param(
            """fish -Nc 'source twosample.fish; complete -C "twosample l1-me --loc"'""",
            marks=needs("fish"),
        ),
    ],
    ids=["bash", "zsh", "fish"],
)
def test_a_shell_completes_an_option(command):
    assert "--locations" in shell(command, cwd=ROOT / "completions").stdout


@needs("uv")
def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    assert shell(f"uv build -q --wheel -o {tmp_path}", cwd=ROOT).returncode == 0
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    sources = (
        path
        for kind in ("*.py", "*.pyi", "*.typed", "*.json")
        for path in (ROOT / "twosample_cli").rglob(kind)
    )
    assert {str(path.relative_to(ROOT)) for path in sources} <= packed
