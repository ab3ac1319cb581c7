"""docs/how-to/secrets.md: what is typed unseen stays out of all that we write."""

import random
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support import clean_environment
from tests.support.playing import start
from tests.support.traces import loaded, screen_of, unpacked
from twinstrument.model.secret_search import SecretSearch, hidden
from twinstrument.testing import expect
from twinstrument.testing._generate.variables import Variables
from twinstrument.testing._secrets import given
from twinstrument.testing._secrets.line_editor import LineEditor
from twinstrument.testing._secrets.secrets import KnownSecret, Secrets
from twinstrument.testing._steps.failure import Failure, Section
from twinstrument.testing._terminal.emulator import Emulator
from twinstrument.testing._terminal.keys import parse_keys

SECRET = "Zq7'x\"Wk3é\\Vb9-Jm2Yp"
LEAKS = """
pin, wrapped, clipped = urwid.Edit("PIN", mask="*"), urwid.Text(""), urwid.Text("", wrap="clip")
rows = [pin, urwid.Columns([(6, urwid.LineBox(wrapped)), (9, clipped)], 1)]
def show():
    wrapped.set_text(pin.edit_text), clipped.set_text(pin.edit_text), say(repr(pin.edit_text))
keys["enter"] = show
"""


def knowing(secret, screen=""):
    (secrets := Secrets()).add(secret, screen)
    return secrets


def test_a_secret_that_is_edited_wrapped_clipped_and_quoted_is_in_nothing_we_write(form, tmp_path):
    app = form(LEAKS, trace=tmp_path / "trace.html")
    app.type(SECRET[:3] + SECRET[4:8] + "!")
    app.press("Backspace" + " ArrowLeft" * 4)
    app.type(SECRET[3])
    app.press("End")
    app.type(SECRET[8:] + "\n")
    expect(app).to_contain_text(repr(SECRET))
    with pytest.raises(AssertionError) as failure:
        expect(app.get_by_role("button"), f"after {SECRET}").to_be_visible(timeout=0)
    app._driver.runner = app._driver.runner._replace(updates_snapshots=True)
    for _ in "write", "compare":
        expect(app).to_match_screen(tmp_path / "a.screen")
        expect(app).to_match_tree(tmp_path / "a.tree")
        app._driver.runner = app._driver.runner._replace(updates_snapshots=False)
    app.screenshot(tmp_path / "a.svg")
    app.close()
    names = ("a.screen", "a.tree", "a.svg")
    texts = {name: Path(tmp_path, name).read_text() for name in names} | {"": str(failure.value)}
    trace = loaded(page := tmp_path / "trace.html")
    screens = "\n".join(screen_of(trace, index) for index in range(len(trace["moments"])))
    texts |= {"trace": unpacked(page), "the trace's screens": screens}
    assert "│••••│" in texts[""]
    assert "│••••│" in screens
    for name, text in texts.items():
        assert not [part for part in ("Zq7", "Wk3", "Vb9", "Jm2", "m2Yp") if part in text], name


def test_a_secret_from_getpass_is_known_in_every_app_of_the_test(terminal):
    asking = start(terminal, "import getpass; getpass.getpass('Token: '); input()")
    asking.answer("Token", "text")
    other = start(terminal, "print('it was text'); input()")
    with pytest.raises(AssertionError) as failure:
        expect(other).to_contain_text("more text", timeout=0)
    assert 'to_contain_text("more •••")' in str(failure.value)
    assert "it was ••••" in str(failure.value)
    with pytest.raises(AssertionError, match=r'Output of app.submit\("my •••"\)'):
        expect(other.submit("my text")).to_have_text("something")
    with pytest.raises(AssertionError, match="it returned <class '•••'>"):
        expect.poll(lambda: type("text", (), {"__module__": "builtins"})).to_be(1, timeout=0)


@pytest.mark.parametrize("word", ["text", "button", "timed", "Screen", "5000", "textbox"])
def test_our_own_words_are_never_masked(word):
    headline = 'expect(app.get_by_role("button")).to_contain_text("x") timed out after 5000 ms'
    tree = Section("Tree", f'textbox "{word}"\nbutton', is_ours=True)
    report = Failure(f"{headline}: the app's textbox isn't", [Section("Screen", word), tree])
    assert report.text(knowing(word)) == (
        f"{headline}: the app's textbox isn't\n\nScreen:\n  •••\n\n"
        'Tree:\n  textbox "•••"\n  button'
    )


@pytest.mark.parametrize("text", ["hunter2", "739152", "open sesame", "zqXwTr"])
def test_a_secret_that_a_report_has_forgotten_to_quote_is_hidden_too(text):
    assert knowing(text).hidden_in_report(f"the field holds {text}.") == "the field holds •••."


def test_a_fragment_that_the_app_showed_beforehand_is_its_own_word():
    secrets = knowing("password123", screen="Your password:")
    assert secrets.hidden_in("Your password: password123") == "Your password: •••"


def test_a_secret_is_hidden_at_any_width_and_in_any_long_fragment():
    generator = random.Random(19)
    for _ in range(200):
        letters = generator.sample("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789'\"$%  ", 24)
        secret = "".join(letters).strip()
        rows = textwrap.wrap(secret, generator.randint(2, 30))
        if any(len(row) == 1 for row in rows[1:-1]):
            continue
        start_at, solid = generator.randrange(15), secret.replace(" ", "")
        shown = "\n".join(f"│ left │{row}│ right │" for row in rows)
        assert not set(knowing(secret).hidden_in(shown)) & set(solid), shown
        assert knowing(solid).hidden_in(f"<{solid[start_at:][:5]}…") == "<•••…"


@pytest.mark.parametrize(
    ("name", "value", "secrets"),
    [
        ("API_TOKEN", "tk-1", ["tk-1"]),
        ("PGPASSWORD", "escape", ["escape"]),
        ("clientSecret", "abc", ["abc"]),
        ("STRIPE_KEY_2", "sk_1", ["sk_1"]),
        ("DATABASE_URL", "postgres://ada:p%40ss@db:5432/shop", ["p%40ss", "p@ss"]),
        ("CACHE", "redis://:a@b1@db", ["a@b1"]),
        ("DSN", "host=db password='a b c' user=ada", ["a b c"]),
        ("TOKEN_URL", "https://example.org/oauth?api_key=k123&sort_key=name", ["k123"]),
        ("SERVER", "http://db:5432/a@b", []),
        ("QUIT_KEY", "ArrowDown", []),
        ("QUIT_KEY", "ctrl x", []),
        ("HELP_KEY", "esc", []),
        ("KEYBOARD", "dvorak", []),
        ("MONKEY", "George", []),
        ("KEY_BINDINGS", "emacs", []),
        ("SORT_KEY", "name", []),
        ("PASSWORD_FILE", "/run/password", []),
        ("MAX_TOKENS", "4096", []),
        ("TOKENIZERS_PARALLELISM", "none", []),
        ("ASK_PASSWORD", "true", []),
        ("API_TOKEN", None, []),
    ],
)
def test_a_variable_is_secret_when_its_name_or_its_url_says_so(name, value, secrets):
    assert sorted(each.text for each in given.in_variables({name: value})) == secrets


def test_an_option_names_the_word_after_it():
    words = "app --password abc --no-password db --token --user ada --key-file id --api-key k-1"
    assert [each.text for each in given.in_words(words.split())] == ["abc", "k-1"]


@pytest.mark.parametrize(
    ("data", "texts"),
    [
        ("abx\x7fc", ["abx", "abc"]),
        ("bc\x01a\x05d", ["abcd"]),
        ("one two\x17six", ["one two", "one six"]),
        ("old\x1b[117;5u\x1b[200~new\x1b[201~", ["old", "new"]),
        ("abc\r", ["abc", "abc"]),
    ],
)
def test_corrections_are_followed(data, texts):
    (line := LineEditor()).feed(data)
    assert line.texts == texts


@pytest.mark.parametrize("mode", [*(f">{flags}u" for flags in (1, 3, 8, 12, 25, 31)), ">4;2m"])
def test_keys_are_followed_in_the_newer_encodings(mode):
    (emulator := Emulator((9, 2), lambda reply: None)).feed(f"\x1b[{mode}".encode())
    keyboard, line = emulator.keyboard, LineEditor()
    assert keyboard.is_extended()
    data = keyboard.type("old") + keyboard.press(*parse_keys("Control+u"))
    data += keyboard.type("Zq7 é!x") + b"".join(
        map(keyboard.press, parse_keys("Backspace ArrowLeft _ Home Delete End ?"))
    )
    assert line.feed(data.decode())
    assert line.texts == ["old", "Zq7 é!x", "Zq7 é_!", "q7 é_!?"]


def test_a_password_is_told_from_commands_in_an_app_without_a_tree(terminal, fails):
    source = r"""
        import os, tty
        tty.setraw(0)
        def read_until(end, show):
            typed = b""
            while not typed.endswith(end):
                os.write(1, b"\x1b[H\x1b[J" + show(typed).encode())
                typed += os.read(0, 99)
            return typed
        read_until(b"\r", lambda keys: f"page {len(keys)}\r\n" * 3)
        read_until(b"\r", lambda keys: f"INSERT {keys[1:].decode()}" if keys else "NORMAL")
        read_until(b"\r", lambda keys: f"INSERT {keys[1:].decode()}" if keys else "NORMAL")
        read_until(b"\t", lambda keys: "Name")  # it draws late
        read_until(b"\r", lambda keys: "Name Ada")
        os.write(1, b"\x1b[>8u")
        read_until(b"[13u", lambda keys: "Code " + "*" * keys.count(b"u"))
        read_until(b"never", lambda keys: "jkl vim hello Ada Zq7x!")
    """
    app = start(terminal, source)
    app.press("j k l Enter i")
    app.type("vim\nihello\nAda\t")
    expect(app).to_contain_text("Name Ada")
    app.type("\nZq7x!\n")
    expect(app).to_contain_text("jkl")
    with fails("jkl vim hello Ada •••••"):
        expect(app).to_contain_text("more", timeout=0)


RAW = r"""
import os, sys, tty
tty.setraw(0)
typed = ""
while True:
    os.write(1, b"\x1b[H\x1b[J" + eval(sys.argv[1]).replace("\n", "\r\n").encode())
    typed += os.read(0, 1).decode()
"""


@pytest.mark.needs_proc
@pytest.mark.parametrize(
    ("screen", "text", "secrets"),
    [
        (r"f'{len(typed)}\n' * 3 + ':'", "jd5G\n", []),  # a pager
        (r"f'{len(typed) % 2}\n' * 3", "jkhl\n", []),  # it ends where it began
        (r"'text\n~\n~'", "wbe", []),  # an editor, whose cursor alone moves
        (r"f'{len(typed)} marked'", "mud", []),
        (r"'Word: '", "mud", ["mud"]),
        (r"f'{len(typed)}\n' * 2 + 'Word: '", "mud", ["mud"]),  # it has a meter of strength
        (r"f'Word: {len(typed)} typed\n'", "mud", ["mud"]),
        (r"'Say the word\n'", "mud\n", ["mud"]),
        (r"'Say the word\n'", "mud7", ["mud7"]),
        (r"f'{len(typed)}\n' * 2 + '*' * len(typed)", "mud", ["mud"]),
        (r"'Welcome\nAda' if typed[3:] else 'Say the code'", "4821", ["4821"]),
        (r"'Log in\nWord: ' if typed else 'one\ntwo'", "lmud\n", ["mud"]),
    ],
)
def test_without_a_tree_hotkeys_are_told_from_a_password(terminal, screen, text, secrets):
    app = terminal.launch([sys.executable, "-ISc", RAW, screen])
    app.type(text)
    app.screen_text()
    assert [each.texts[-1] for each in app._driver.secrets.entries] == secrets


def test_a_step_shows_the_line_that_the_terminal_echoes(terminal, fails):
    source = """if True:
    import getpass, threading, time
    for ask in input, getpass.getpass, input:
        threading.Thread(target=lambda: time.sleep(60), daemon=True).start()
        ask("> ")
    """
    app = start(terminal, source)
    app.type("working\n")
    app.type("orange\n")
    with fails('started by app.type("working" "\\n")', 'started by app.type(••• "\\n")'):
        app.screen_text(timeout=300)
    app.close(force=True)


def test_a_wordy_token_leaves_other_words_alone():
    (secrets := Secrets()).add_given({"API_TOKEN": "test-token", "DB_PASS": "password"})
    assert secrets.hidden_in(
        "pytest-of-ada test-data Password: atest-tokens test-to… xtest-toke"
    ) == ("pytest-of-ada test-data Password: a•••s •••… x•••")


def test_a_long_text_is_searched_as_its_parts_are():
    generator, filler = random.Random(28), ("=" * 1000 + "\n") * 11
    for _ in range(200):
        secret = "".join(generator.choices("abcdeXY12 -\\é", k=generator.randint(3, 20)))
        rows = textwrap.wrap(secret[generator.choice([0, 0, 2]) :], generator.randint(1, 9))
        sides = ["", "", "│", "ab ", " e", "1"]
        text = "\n".join(generator.choice(sides) + row + generator.choice(sides) for row in rows)
        search = SecretSearch(secret)
        expected = hidden(text, search.in_text(text))
        whole = f"{text}\n{filler}{text}"
        assert hidden(whole, search.in_text(whole)) == f"{expected}\n{filler}{expected}", secret


def test_text_that_the_app_shows_and_keys_that_are_commands_are_no_secrets(form, fails):
    app = form("""
        class Upper(urwid.Edit):
            def insert_text(self, text): super().insert_text(text.upper())
        rows = [Upper("City "), urwid.IntEdit("Phone "), button("Lisbon")]
        keys |= {key: lambda key=key: say(status.text + key) for key in "findx"}
    """)
    app.type("porto")
    app.press("ArrowDown")
    app.type("555-0199")
    app.press("ArrowDown j k l ArrowUp ArrowDown")
    app.type("find")
    app.press("ArrowUp ArrowDown")
    app.type("Lisb")
    app.screen_text()
    with fails("City PORTO", "Phone 5550199", "readyfind", "< Lisbon", '"porto 555-0199 jkl"'):
        expect(app).to_contain_text("porto 555-0199 jkl", timeout=0)


def test_a_screen_file_tells_a_secret_in_clear_from_dots(terminal, tmp_path, fails):
    source = "import getpass, os; print(os.environ['KEY'], getpass.getpass(''), '•••••'); input()"
    app = start(terminal, source, size=(30, 3), env={"KEY": "k-123"})
    app.submit("ab3de")

    def matches(row):
        (file := tmp_path / "a.screen").write_text(f"size: 30x3\n||\n|{row}|", encoding="utf-8")
        expect(app).to_match_screen(file, timeout=0)

    app.screen_text()
    matches("▚▚▚▚▚ ▚▚▚▚▚ •••••")
    matches("k-123 ab3de •••••")
    with fails("-|▚▚▚▚▚ ••••• •••••|", "+|▚▚▚▚▚ ▚▚▚▚▚ •••••", "shown in clear"):
        matches("▚▚▚▚▚ ••••• •••••")
    with fails("-|••• ••• and more|"):
        matches("k-123 ab3de and more")


def test_a_screen_file_matches_when_a_new_secret_looks_like_another_row(terminal, tmp_path):
    source = "import os; print(os.environ['KEY']); print('Port 4821'); input()"
    app = start(terminal, source, size=(20, 3), env={"KEY": "7354821"})
    (file := tmp_path / "a.screen").write_text("size: 20x3\n|▚▚▚▚▚▚▚|\n|Port 4821|", "utf-8")
    expect(app).to_match_screen(file)


def test_a_test_can_assert_on_a_token_in_the_logs(form):
    source = "import logging; rows = []; keys['l'] = lambda: logging.error(os.environ['TOKEN'])"
    app = form(source, env={"TOKEN": "tk-Zq7xK"})
    app.press("l")
    assert [record.message for record in app.logs] == ["tk-Zq7xK"]


SCOPES = """
import logging, os, pytest
from twinstrument.testing import expect, secret

def log_in(terminal, password, **options):
    app = terminal.launch(["-c", "import getpass; getpass.getpass(); input()"], **options)
    app.answer("Password", password, timeout=30_000)
    return app

@pytest.fixture(scope="module")
def wide():
    secret("walrus")

def test_first(wide):
    secret("orange"), secret("Zq7xKw9")

@pytest.mark.parametrize("word", [secret("lantern")])
def test_later(word):
    print("SEEN", *"walrus orange Zq7xKw9 lantern".split())

@pytest.mark.parametrize(("key", "code"), [("ArrowDown", 739152)])
def test_traced(terminal, key, code):
    app = log_in(terminal, str(code), trace="trace.html")
    with pytest.raises(AssertionError):
        app.get_by_role("button").press("ArrowUp", timeout=0)

@pytest.mark.parametrize(("user", "password", "pin"), [("ada", "Wk3Vb9Jm", 739152)])
def test_named(terminal, user, password, pin): ...

@pytest.mark.parametrize("token", ["SELECT"])
def test_lexer(token): ...

def test_useful(terminal):
    app = log_in(terminal, "password123")
    logging.error("sent %s", "password" + str(123))
    app.get_by_label("Customer").fill("Ada Lovelace", timeout=0)

def test_unset(terminal):
    os.environ["NOT_SET"]

def test_not_ours():
    token = "SELECT"
    assert token == "FROM"

@pytest.fixture(scope="module")
def shared(terminal_factory):
    return log_in(terminal_factory, "pelican")

def test_opens_it(shared): ...
def test_closes_it(shared):
    print("a pelican")
"""


def test_under_pytest_a_secret_lasts_as_long_as_what_marked_it(tmp_path):
    source = SCOPES.replace('["-c"', f'[{sys.executable!r}, "-c"')
    (tmp_path / "test_it.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-rA", "-vv", "-p", "no:cacheprovider"]
    command += [
        "--junitxml=junit.xml",
        "-o",
        "junit_logging=all",
        "--log-file=log",
        "--log-cli-level=INFO",
    ]
    env = clean_environment(CLOUD_TOKEN="tk-Vb9Jm2")
    printed = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
    assert "SEEN ••• orange ••• •••" in printed
    for name in "test_later[word]", "test_named[ada-password-pin]", "test_lexer[SELECT]":
        assert f"PASSED test_it.py::{name}" in printed
    assert "sent •••" in (tmp_path / "log").read_text(encoding="utf-8")
    assert "password123" not in printed
    assert 'app.get_by_label("Customer").fill("•••", timeout=0)' in printed
    assert 'app = log_in(terminal, "•••")' in printed
    assert "'CLOUD_TOKEN': '•••'" in printed
    assert "'SELECT' == 'FROM'" in printed
    assert "a •••" in (tmp_path / "junit.xml").read_text(encoding="utf-8")
    trace = loaded(tmp_path / "trace.html")
    assert trace["test"] == "test_it.py::test_traced[ArrowDown-•••]"
    assert 'press("ArrowUp"' in trace["steps"][-1]["stack"][0]["source"]


OUTSIDE = """
import sys
from twinstrument.testing import expect, launch

ASKING = "import getpass; getpass.getpass(); getpass.getpass(); input()"
def report():
    with launch([sys.executable, "-c", "input('an orange Zq7xKw9')"], timeout=30_000) as app:
        app.screen_text()
        try: expect(app).to_contain_text("none", timeout=0)
        except AssertionError as error: print(error)

with launch([sys.executable, "-c", ASKING]) as app:
    for password in "orange", "Zq7xKw9":
        app.answer("Password", password, timeout=30_000)
    report()
report()
"""


def test_outside_pytest_a_password_blanks_no_word_once_its_app_is_closed():
    command = [sys.executable, "-c", OUTSIDE]
    done = subprocess.run(command, env=clean_environment(), capture_output=True, text=True)
    assert re.findall(r"(?m)^ +an .*", done.stdout) == [
        "  an •••••• •••••••",
        "  an orange •••••••",
    ]


@pytest.mark.parametrize(
    ("statement", "written"),
    [
        ('f("Hi button-Zq7x")', 'f("".join(["Hi ", os.environ["TEST_PASSWORD"]]))'),
        ('f("Hi ton-Zq7…")', 'f(os.environ["TEST_SHOWN_PASSWORD"])'),
        ('app.press("Z Enter")', 'app.press(os.environ["TEST_KEYS"])'),
        ('get_by_role("button").press("j Enter")', 'get_by_role("button").press("j Enter")'),
        ('launch(env={"A_KEY": "k-1"})', 'launch(env={"A_KEY": os.environ["A_KEY"]})'),
        ("# got k-1", "# got ***"),
    ],
)
def test_a_generated_statement_reads_secrets_from_the_environment(statement, written):
    variables = Variables(known=[KnownSecret(["button-Zq7x"], pressed="Z")], env={"A_KEY": "k-1"})
    assert variables.substituted(statement) == written
