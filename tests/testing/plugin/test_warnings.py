"""`--terminal-warnings`. The oracle is Python itself, running the same app without us."""

import re
import subprocess
import sys

from tests.support import clean_environment
from tests.support.playing import script
from tests.support.suites import run_suite

LIBRARY = """
    import warnings

    class Legacy(DeprecationWarning):
        def __init__(self, name, release):
            super().__init__(f"{name} goes in {release}")

    def old(): warnings.warn("old is deprecated", DeprecationWarning, stacklevel=2)
    def older(): old()
"""

APP = """
    import pickle, warnings, library
    library.old()
    library.older()
    warnings.warn(library.Legacy("legacy", 3))
    warnings.filterwarnings("ignore", "quiet")
    warnings.warn("quiet please")
    for _ in range(2): warnings.warn("shown once")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.warn("expected here")
    with warnings.catch_warnings(record=True) as caught:
        warnings.warn("recorded")
        warnings.warn("pending", PendingDeprecationWarning)
    print(len(caught), pickle.loads(pickle.dumps(warnings.filters))[0][0], flush=True)
    warnings.filterwarnings("error", "raised")
    try: warnings.warn("raised")
    except UserWarning: print("was raised", flush=True)
    left_open = library.left_open = open(__file__)
"""

FORM = """
    import urwid, parts
    urwid.MainLoop(parts.body(), unhandled_input=parts.on_key).run()
"""
PARTS = """
    import urwid, warnings
    from urwid.raw_display import Screen
    def body(): return urwid.Filler(urwid.Pile([urwid.Button("Go"), urwid.Edit("Name")]))
    def on_key(key): warnings.warn("on a key", PendingDeprecationWarning)
"""

TESTS = """
    import pathlib, pytest
    from twinstrument.testing import expect

    def test_script(terminal):
        app = terminal.launch(["app.py"], size=(300, 24))
        expect(app).to_exit(0)
        pathlib.Path("screen").write_text(app.screen_text())

    @pytest.mark.filterwarnings("error")
    def test_wrapped(terminal):
        code = "import warnings; warnings.warn('no framework', PendingDeprecationWarning)"
        expect(terminal.launch(["sh", "-c", 'python -c "$0"; exit', code])).to_exit(0)

    @pytest.fixture(scope="module")
    def form(terminal_factory):
        return terminal_factory.launch(["form.py"], warm=True)

    def test_import(form):
        pass

    @pytest.mark.filterwarnings("error::PendingDeprecationWarning:parts")
    def test_key(form):
        form.press("F5")

    @pytest.mark.filterwarnings("error")
    def test_no_more(form):
        form.get_by_label("Name").fill("Ada")
"""


def test_warnings_reach_pytest_and_the_screen_is_as_it_was(tmp_path):
    files = {"library": LIBRARY, "app": APP, "form": FORM, "parts": PARTS, "test_it": TESTS}
    for name, source in files.items():
        script(tmp_path, source, f"{name}.py")
    options = ["-o", "terminal_warm_modules=parts", "-o", "pythonpath=."]
    run = run_suite(tmp_path, "--terminal-warnings", "--terminal-timeout=30000", "-n1", *options)
    assert run.outcomes == {
        "script": "passed",
        "wrapped": "failure",
        "import": "passed",
        "key": "failure",
        "no_more": "passed",
    }, run.output
    assert "parts.py:5: PendingDeprecationWarning: on a key" in run.cases["key"].text
    assert "<string>:1: PendingDeprecationWarning: no framework" in run.cases["wrapped"].text

    summary = run.output.partition("warnings summary")[2].partition("-- Docs")[0]
    assert sorted(re.findall(r"(\w+\.py:\d+: \w+: \S+ \S+)", summary)) == [
        "app.py:3: DeprecationWarning: old is",
        "app.py:5: DeprecationWarning: legacy goes",
        "app.py:7: UserWarning: quiet please",
        "app.py:8: UserWarning: shown once",
        "library.py:9: DeprecationWarning: old is",
        "parts.py:3: DeprecationWarning: urwid.raw_display is",
    ], run.output
    assert "legacy goes in 3 [Legacy]" in summary

    plain = subprocess.run(
        [sys.executable, tmp_path / "app.py"],
        env=clean_environment(PYTHONDONTWRITEBYTECODE=1),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (tmp_path / "screen").read_text().strip() == plain.stdout.strip()
