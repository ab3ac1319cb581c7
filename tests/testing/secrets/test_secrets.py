"""docs/how-to/secrets.md: what is typed unseen stays out of all that we write."""

import random
import textwrap
from pathlib import Path

import pytest

from tests.support.playing import start
from tests.support.traces import loaded, screen_of, unpacked
from twinstrument.testing import expect
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._steps.failure import Failure, Section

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
