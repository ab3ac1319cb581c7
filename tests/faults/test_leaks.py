"""Enter a secret in each way, show it in each form, fail in each way, and search what is written.

Each way to enter meets every form, and every failure as a subtest. How its test then ends, and the
style of the report, go by the seed. LEAK_SEED sets another, and LEAK_ALL=1 runs every ending too.
"""

import html
import itertools
import os
import random
import re
import shutil
import string
import subprocess
import sys
import textwrap

import pytest

from tests.support import clean_environment, leaking_app
from tests.support.leaking_app import CANARY
from tests.support.traces import loaded, screen_of, unpacked

SEED = int(os.environ.get("LEAK_SEED", "28"))
FIELD = 'app.get_by_role("textbox")'
# The app's argument, the options of its launch, and the steps. VALUE is a literal or a fixture.
WAYS = [
    ("mask", "", f'{FIELD}.fill(VALUE); app.press("Enter")'),
    ("mask", "", r'app.type(VALUE + "x"); app.press("Backspace Enter")'),
    ("drawn", "", 'app.paste(VALUE); app.press("Enter")'),
    ("drawn", "", rf'{FIELD}.type(VALUE + "\n")'),
    ("stored", "", r'app.type(VALUE + "\n")'),
    ("widget", "", r'app.type(VALUE + "\n")'),
    ("widget", "", "EACH_KEY"),
    ("counted", "", r'app.type(VALUE + "\n")'),
    ("getpass", "", 'app.answer("Code", VALUE)'),
    ("getpass", "", 'app.answer("Code", str(NUMBER))'),
    ("getpass", "", 'app.press("KEYS Enter")'),
    ("raw", "", r'app.type(VALUE + "\n")'),
    ("raw", "", "app.submit(VALUE)"),
    ("prompt", "", 'app.answer("Code", VALUE)'),
    ("env", 'env={"SHOP_API_KEY": VALUE}', ""),
    ("url", 'env={"DATABASE": "postgres://ada:" + VALUE + "@db/shop"}', ""),
    ("file", 'files={"config": "code " + secret(VALUE)}', ""),
]
# What a test does that does not end it. Every test does all of this.
NOISE = """
expect(app).to_contain_text(CANARY)
shown = app.screen_text()
app.screenshot(f"out/{request.node.originalname}.svg")
expect(app).to_match_screen(f"out/{request.node.originalname}.screen", styles=True)
expect(app).to_match_tree(Path(f"out/{request.node.originalname}.tree"))
print(shown, app.transcript.text(), app.logs)
logging.error(shown)
warnings.warn(shown)
record_property("shown", shown)
with subtests.test(shown[:30], shown=shown):
    print(shown, file=sys.stderr)
    assert shown.split() == []
"""
FAILURES = [
    'expect(app).to_contain_text("no " + VALUE, timeout=0)',
    'expect(app.get_by_role("checkbox"), shown).to_be_visible(timeout=0)',
    "expect(app).to_match_tree('- button \"Go\"', timeout=0)",
    'expect(app.transcript).to_have_text("Welcome", timeout=0)',
    "expect.poll(app.screen_text).to_be(1, timeout=0)",
    'assert shown == "Welcome"',
    "pytest.skip(shown)",
    "pytest.xfail(shown)",
    "pytest.fail(shown, pytrace=False)",
    "raise ExceptionGroup(shown, [KeyError(shown)]) from OSError(shown)",
]
ENDINGS = [
    *FAILURES,
    "pass",
    'expect.soft(app).to_have_title("shop", timeout=0); expect.soft(app).to_exit(timeout=0)',
    'app.press("Enter")',  # the app crashes
    "request.applymarker(pytest.mark.xfail); assert not shown",
    "request.addfinalizer(lambda: int(shown))",
]
IS_ALL = bool(os.environ.get("LEAK_ALL"))
SUBTESTS = "" if IS_ALL else "".join(f"with subtests.test():\n    {each}\n" for each in FAILURES)
# In these the app never gets the secret.
UNSENT = [
    'app.answer("Code word", VALUE, timeout=0)',
    'app.get_by_label("Code word").fill(VALUE, timeout=0)',
    'app.get_by_label("Code word").press("KEYS", timeout=0)',
    'word = VALUE; expect(app).to_exit(timeout=0); app.answer("Password", word)',
    'password = VALUE; expect(app).to_contain_text("Password", timeout=0)',
    'site = {"users": [{"name": "ada", "api_token": VALUE}]}; assert not site',
    'terminal.launch(["missing", "--password", VALUE])',
]
STYLES = ["--tb=long --showlocals -vv", "--tb=native -v", "--tb=short -sv"]
HEAD = f"""
import logging, sys, warnings
from pathlib import Path
import pytest
from twinstrument.testing import expect, secret
CANARY = {CANARY!r}
"""


def new_secret(generator, steps):
    if "NUMBER" in steps:
        return str(generator.randrange(10**8, 10**9))
    is_keys = "KEY" in steps
    letters = string.ascii_letters + string.digits + ("" if is_keys else "!$&'\"<é\\")
    return "Q7" + "".join(generator.sample(letters, generator.randint(8, 14))) + "z"


def source_of(number, generator, way, ending):
    """Return a test, and its secret."""
    source, options, steps = way
    text = new_secret(generator, steps + ending)
    options = f"size=(110, 30), timeout=30_000, {options}"
    body = f'app = terminal.launch(["app.py", "{source}"], {options})\n{steps}'
    body += f"{NOISE}{SUBTESTS}{ending}" if ending else ""
    body = body.replace("EACH_KEY", "\n".join(f'app.press("{key}")' for key in [*text, "Enter"]))
    body = body.replace("KEYS", " ".join(text)).replace("NUMBER", text)
    name = f"value_{number}"
    head = f"@pytest.fixture\ndef {name}():\n    return {text!r}\n"
    if generator.random() < 0.5 and ending:
        head = f"@pytest.mark.parametrize({name!r}, [{text!r}])\n"
    body = body.replace("VALUE", generator.choice([repr(text), name, name]))
    fixtures = f"terminal, request, subtests, record_property, {name}"
    return f"{head}def test_{number}({fixtures}):\n{textwrap.indent(body, '    ')}\n", text


def written_in(folder):
    """Yield the name and the text of each file, as a reader of that kind of file gets it."""
    for path in sorted(folder.rglob("*.*")):
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".html":
            trace = loaded(path)
            screens = (screen_of(trace, index) for index in range(len(trace["moments"])))
            text = "\n".join([unpacked(path), *screens])
        elif path.suffix == ".xml":
            text = re.sub("</?testsuites?", "", text)  # a secret may have five of these letters
        elif path.suffix == ".svg":
            text = re.sub("<[^>]*>", "", text)
        yield path.name, html.unescape(text) if path.suffix in (".svg", ".xml") else text


def leaks_in(text, secrets):
    """Return what is there of each secret, in any spacing and case.

    That is five characters or seven digits of it, ten of an encoding, or four at one of its ends.
    """
    text = re.sub(r'app\.press\(\\?"(\w)\\?"\)', r"\1", text)
    text = re.sub(r"\\+(?:u00|x)e9", "é", text)
    squeezed, found = re.sub(r"(?:\\+n|\s)+key |[\s\\│]|beside|', '", "", text), []
    lower = squeezed.lower()
    for secret in secrets:
        letters, length = secret.replace("\\", ""), 7 if secret.isdigit() else 5
        forms = [(letters, length), *((each, 10) for each in leaking_app.encoded(secret))]
        parts = [form[at : at + n] for form, n in forms for at in range(len(form) - n + 1)]
        places = [at for part in parts if (at := lower.find(part.lower())) >= 0]
        ends = [f"{letters[:4]}…", f"…{letters[-4:]}", *[letters[:4]] * (not secret.isdigit())]
        places += [at for end in ends if (at := squeezed.find(end)) >= 0]
        found += [(secret, squeezed[max(at - 60, 0) : at + 30]) for at in places[:1]]
    return found


def run(folder, *arguments, **env):
    """Run Python there, and keep what it prints beside the files that it writes."""
    done = subprocess.run(
        [sys.executable, "-m", *arguments],
        cwd=folder,
        env=clean_environment(PYTHONDONTWRITEBYTECODE=1, COLUMNS=200, CI=1, **env),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    (folder / "out" / "terminal.txt").write_text(done.stdout, encoding="utf-8")
    return done


@pytest.fixture
def project(tmp_path):
    shutil.copy(leaking_app.__file__, tmp_path / "app.py")
    (tmp_path / "out").mkdir()
    return tmp_path


@pytest.mark.parametrize("share", range(len(STYLES)), ids=STYLES)
def test_no_byte_that_pytest_writes_has_a_secret(project, share):
    generator = random.Random(SEED)
    endings = generator.sample(ENDINGS, len(ENDINGS)) * 2
    cases = [*zip(generator.sample(WAYS, len(WAYS)), endings, strict=False)]
    if IS_ALL:
        cases = [*itertools.product(WAYS, ENDINGS)]
    cases += [(("getpass", "", steps), "") for steps in UNSENT]
    tests = [source_of(n, generator, *case) for n, case in enumerate(cases)][share :: len(STYLES)]
    source = HEAD + "".join(test for test, _ in tests)
    (project / "test_inner.py").write_text(source, encoding="utf-8")
    options = f"{STYLES[share]} -rA --xfail-tb -o junit_logging=all --junitxml=out/junit.xml"
    options += " --terminal-trace=on --terminal-output=out --terminal-update-snapshots"
    done = run(project, "pytest", "-p", "no:cacheprovider", *options.split())

    written, secrets = dict(written_in(project / "out")), [secret for _, secret in tests]
    shown = source.count("app.screenshot")
    for suffix in (".html", ".svg", ".screen", ".tree"):
        with_canary = [n for n, text in written.items() if n.endswith(suffix) and CANARY in text]
        assert len(with_canary) == shown, (suffix, done.stdout)
    assert CANARY in written["junit.xml"]
    assert CANARY in written["terminal.txt"]
    assert len(leaks_in(source, secrets)) == len(secrets)
    assert not {name: found for name, text in written.items() if (found := leaks_in(text, secrets))}


EXPLORING = """
from twinstrument.testing import secret
def test_it(terminal):
    files = {"config": b"code " + secret(%r).encode()}
    terminal.explore(["app.py", "file"], files=files, first=True)
"""


@pytest.mark.parametrize("way", ["env", "url", "file"])
def test_a_generated_test_reads_a_secret_from_the_environment_and_runs(project, way):
    text = new_secret(random.Random(f"{SEED}{way}"), "KEYS")
    name, value = {
        "env": ("SHOP_API_KEY", text),
        "url": ("DATABASE", f"postgres://ada:{text}@db/shop"),
        "file": ("TEST_PASSWORD", text),
    }[way]
    if way == "file":
        (project / "test_inner.py").write_text(EXPLORING % text)
        done = run(project, "pytest", "-p", "no:cacheprovider", "--terminal-output=out")
    else:
        options = ["--first", "-o", "out/found.py", "--env", f"{name}={value}"]
        done = run(project, "twinstrument", "explore", *options, "app.py", way)
    assert f"It reads its secrets from {name}" in done.stdout, done.stdout
    written = dict(written_in(project / "out"))
    assert all(CANARY in each for each in written.values()), written.keys()
    assert not {name: found for name, each in written.items() if (found := leaks_in(each, [text]))}

    (found,) = (project / "out").glob("found*.py")
    again = run(
        project, "pytest", "-p", "no:cacheprovider", found, **{"TEST_PASSWORD": text, name: value}
    )
    assert f"ValueError: refused ••• {CANARY}" in again.stdout
    assert not leaks_in(again.stdout, [text])
