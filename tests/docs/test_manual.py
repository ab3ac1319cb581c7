"""Every example and command in the manual runs, and every reference in it leads somewhere."""

import re
import shutil

import pytest

from tests.docs.pages import BLOCK, INDEX, PAGES, run, run_console, save_file
from tests.support import REPOSITORY
from tests.support.references import missing_tests
from twinstrument.testing import App, Locator, Terminal
from twinstrument.testing.assertions import AppAssertions, LocatorAssertions
from twinstrument.testing.polling import Poll

RUNNABLE = [
    name for name in sorted(PAGES) if re.search("```(python|console)", PAGES[name].read_text())
]
RUNNABLE.remove("tutorial.md")  # it has a test of its own


@pytest.mark.parametrize("name", RUNNABLE)
def test_the_examples_run(name, tmp_path, runtime):
    shutil.copytree(
        REPOSITORY / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("__*")
    )
    for number, (language, text) in enumerate(BLOCK.findall(PAGES[name].read_text())):
        if save_file(text, tmp_path):
            continue
        if language == "python":
            (tmp_path / f"test_{number}.py").write_text(text)
            assert "1 passed" in run(f"pytest test_{number}.py --terminal-timeout 30000", tmp_path)
        elif language == "console":
            run_console(text, tmp_path)


@pytest.mark.parametrize("name", sorted(PAGES))
def test_links_tests_and_make_targets_exist(name):
    page, makefile = PAGES[name], (REPOSITORY / "Makefile").read_text()
    text = page.read_text()
    for label, path, anchor in re.findall(r"\[([^\]]*)\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, anchor
        if re.fullmatch(r"`test_\w+`", label):
            assert not missing_tests([f"{target}::{label.strip('`')}"])
    for target in re.findall(r"(?m)(?:^|`)make ([\w-]+)", text):
        assert f"\n{target}:" in makefile


def test_the_index_lists_every_page():
    listed = {
        (INDEX.parent / path).resolve() for path in re.findall(r"\]\((.*?)\)", INDEX.read_text())
    }
    assert set(REPOSITORY.glob("docs/*/*.md")) - listed == set()


def test_the_pages_that_our_messages_and_comments_name_exist():
    sources = [
        each for end in ("py", "js", "md") for each in REPOSITORY.glob(f"twinstrument/**/*.{end}")
    ]
    named = {path for each in sources for path in re.findall(r"docs/[\w/-]+\.md", each.read_text())}
    assert named and [path for path in named if not (REPOSITORY / path).exists()] == []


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
