"""Our imports neither hide an app's missing import nor break one. The oracle is plain Python."""

import subprocess
import sys

import pytest

from tests.support import clean_environment
from twinstrument.testing import expect

APP = """
import sys

def report(step):
    packages = [sys.modules.get(name) for name in sorted(sys.stdlib_module_names)]
    bound = [
        value.__name__
        for package in packages if package and package.__name__ in imported
        for name, value in sorted(vars(package).items())
        if getattr(value, "__name__", None) == f"{package.__name__}.{name}"
    ]
    print(step, *bound, file=out)

out, imported = open(sys.argv[1], "w"), ("collections", "concurrent", "importlib", "json", "urllib")
import collections, concurrent, importlib, json, urllib
report("packages")
for step in sys.argv[2:]:
    try:
        exec(step)
    except AttributeError as error:
        import traceback
        print(error, len(traceback.extract_tb(error.__traceback__)), file=out)
    report(step)
out.close()
"""
STEPS = [
    ["importlib.import_module('urllib.parse')", "from importlib import util", "import typing"],
    ["urllib.parse", "import prompt_toolkit", "importlib.util", "import pathlib", "import urwid"],
]


@pytest.mark.parametrize(
    "options", [{}, {"now": "2030-01-01"}, {"warm": True}], ids=["cold", "now", "warm"]
)
def test_an_app_finds_the_submodules_that_it_does_without_us(terminal, tmp_path, options):
    (script := tmp_path / "app.py").write_text(APP)
    for steps in STEPS:
        plain, ours = tmp_path / "plain", tmp_path / "ours"
        subprocess.run([sys.executable, script, plain, *steps], env=clean_environment(), check=True)
        expect(terminal.launch([script, ours, *steps], timeout=30_000, **options)).to_exit(0)
        assert ours.read_text().splitlines() == plain.read_text().splitlines()


@pytest.mark.parametrize("warm", [False, True])
@pytest.mark.parametrize(
    ("command", "source"),
    [
        (["-m", "main"], "import importlib; importlib.util"),  # runpy has imported it
        (["main.py"], "from urllib import parse; import urllib; urllib.parse"),
        (["main.py"], "import urllib; __import__('urllib.parse'); urllib.parse"),
    ],
)
def test_an_import_that_python_makes_for_the_app_counts(terminal, command, source, warm):
    app = terminal.launch(command, files={"main.py": source}, warm=warm, timeout=30_000)
    expect(app).to_exit(0)
