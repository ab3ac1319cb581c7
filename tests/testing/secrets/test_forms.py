"""The forms in which the matcher finds a secret, and the text that it leaves alone."""

import base64
import html
import json
import pprint
import shlex
from urllib.parse import quote, quote_plus

import pytest

from twinstrument.model.secret_search import SecretSearch, hidden

SECRET = "Zq7/x&Wk 3'é<b9"


def shown(secret, text, public=""):
    return hidden(text, SecretSearch(secret, public).in_text(text))


def in_base64(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize("secret", [SECRET, "hunter2!", "swordfish", "4821", "a?>~b?>~c?"])
@pytest.mark.parametrize(
    "form",
    [
        str.upper,
        str.lower,
        str.title,
        str.swapcase,
        quote,
        quote_plus,
        html.escape,
        lambda text: quote(text, safe="").lower(),
        lambda text: json.dumps(json.dumps(text)),
        lambda text: ascii(text.encode())[1:],
        shlex.quote,
        in_base64,
        lambda text: in_base64(f"a{text}"),
        lambda text: in_base64(f"ada:{text}"),
        lambda text: in_base64(f"root:{text}@db"),
        lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
        lambda text: text.encode().hex(),
        lambda text: text.encode().hex(" ").upper(),
        " ".join,
        "-".join,
        " │ ".join,
        "\n".join,
        lambda text: str(list(text)),
        lambda text: pprint.pformat(list(text), width=1),
        lambda text: f"{text[:2]} {text[2:5]}.{text[5:]}",
        lambda text: f"{text[:2]}\x1b[1m{text[2:]}",
    ],
)
def test_a_secret_is_found_in_each_usual_form(secret, form):
    left = shown(secret, f"Got {form(secret)} today")
    assert left.startswith("Got ") and left.endswith(" today")
    assert not any(map(str.isalnum, left[4:-6].replace("\x1b[1m", ""))), left


@pytest.mark.parametrize(
    ("secret", "text", "left"),
    [
        ("hunter2!", "hunt… …r2! hu...2!", "•••… …••• •••...•••"),
        ("hunter2!", "│hun│ h******* ****er2!", "│•••│ •••******* ****•••"),
        ("hunter2!", "Last: hunt   12:00\n'hun'", "Last: •••   12:00\n'•••'"),
        ("hunter2!", "You typed er2! there", "You typed ••• there"),
        ("Zq7xKw9Lm", "Zq7xbeside and 7xK and Zq7", "•••beside and ••• and •••"),
        ("4417123498764821", "ending in 4821.", "ending in •••."),
        ("Summer2024", "Summ… …2024", "•••… …•••"),
        ("4821", "key 4\nkey 8\nkey 2\nkey 1", "key •••\nkey •••\nkey •••\nkey •••"),
        ("a&b7c", "got 'a'\ngot '&'\ngot 'b'\ngot '7'\ngot 'c'", "\n".join(["got '•••'"] * 5)),
        ("Zq7xKw9", "Z q 7 x\n['Z', 'q', '7', ...]", "•••\n['•••', ...]"),
        ("4821", "│4│8│2│ │ 4.8.2", "│•••│ │ 4.8.2"),
        ("4821", "48… │482│", "•••… │•••│"),
        ("42", 'PIN 42, "42", 1042', 'PIN •••, "•••", 1042'),
        ("password123", "Password: PASSWORD123", "Password: •••"),
    ],
)
def test_a_short_piece_is_found_where_it_was_cut_off(secret, text, left):
    assert shown(secret, text) == left


@pytest.mark.parametrize(
    ("secret", "text"),
    [
        ("Theodore99", "The other one is the best, 99 of them"),
        ("swordfish", "a word\nor\nfish and chips\nLoading... Please wait…"),
        ("test-token", "Hello test\n/tmp/test"),
        ("Summer2024", "2024-01-05\nsince 2024"),
        ("admin123", "line 123\n123 rows"),
        ("1234", "1. one\n2. two\n3. three\n4. four"),
        ("2580", "1 2 3\n4 5 6\n7 8 9\n* 0 #"),
        ("text", "the next extra\nlate xterm"),
        ("1234", "5,512 rows\n343 rows"),
        ("739152", "915 rows"),
        ("password", "Password:"),
        ("x", "x marks"),
    ],
)
def test_what_is_there_by_chance_stays(secret, text):
    assert shown(secret, text) == text


def test_what_the_app_showed_beforehand_stays_in_any_form():
    screen = "User: ada\n│ada│ Lovelace…"
    assert shown("ada-lovelace-1815", screen, public=screen) == screen
