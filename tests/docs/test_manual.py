"""Every example and command in the manual runs, and every reference in it leads somewhere.

A `python` or `toml` block that starts with `# file: NAME` is saved as that file, and any other
`python` block is a test. In a `console` block, the lines after a command must be in its output.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, clean_environment
from tests.support.references import missing_tests
from twinstrument.testing import App, Locator, Terminal
from twinstrument.testing.assertions import AppAssertions, LocatorAssertions
from twinstrument.testing.polling import Poll

PAGES = {page.name: page for page in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")]}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
RUNNABLE = [
    name for name in sorted(PAGES) if re.search("```(python|console)", PAGES[name].read_text())
]


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = clean_environment(PATH=path)
    done = subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


@pytest.mark.parametrize("name", RUNNABLE)
def test_the_examples_run(name, tmp_path, runtime):
    shutil.copytree(
        REPOSITORY / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("__*")
    )
    for number, (language, text) in enumerate(BLOCK.findall(PAGES[name].read_text())):
        if file := re.match(r"# file: (\S+)", text):
            (tmp_path / file[1]).write_text(text)
        elif language == "python":
            (tmp_path / f"test_{number}.py").write_text(text)
            assert "1 passed" in run(f"pytest test_{number}.py --terminal-timeout 30000", tmp_path)
        elif language == "console":
            for command, *expected in map(str.splitlines, re.split(r"(?m)^\$ ", text)[1:]):
                output = run(command, tmp_path)
                assert [line for line in expected if line not in output] == [], output


@pytest.mark.parametrize("name", sorted(PAGES))
def test_links_tests_and_make_targets_exist(name):
    page, makefile = PAGES[name], (REPOSITORY / "Makefile").read_text()
    text = page.read_text()
    for label, path, anchor in re.findall(r"\[([^\]]*)\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor
        if re.fullmatch(r"`test_\w+`", label):
            assert not missing_tests([f"{target}::{label.strip('`')}"])
    for target in re.findall(r"(?m)(?:^|`)make ([\w-]+)", text):
        assert f"\n{target}:" in makefile


def test_make_demo_shows_both_frameworks():
    recipe = (
        (REPOSITORY / "Makefile").read_text().partition("\ndemo: setup\n")[2].partition("\n\n")[0]
    )
    output = run(recipe.replace("$(BIN)/", "").replace("\n", " && "), REPOSITORY)
    assert '"Stock"  <LineBox>' in output
    assert '"Stock"  <Frame>' in output


def test_each_public_method_is_in_the_manual():
    """As a whole name, in code that is not an example: `to_be` is not found in `to_be_visible`."""
    prose = BLOCK.sub("", "\n".join(page.read_text() for page in PAGES.values()))
    code = " ".join(re.findall(r"`([^`]+)`", prose))
    documented = set(re.findall(r"\w+", code))
    classes = (App, Locator, AppAssertions, LocatorAssertions, Poll, Terminal)
    public = {name for cls in classes for name in dir(cls) if not name.startswith(("_", "not_"))}
    assert len(public) > 50
    assert public - documented == set()
