import pytest

from twinstrument.testing._terminal import mouse
from twinstrument.testing._terminal.keys import encode_keys


@pytest.mark.parametrize(
    ("keys", "data"),
    [
        ("Enter", b"\r"), ("enter", b"\r"), ("Shift+Tab", b"\x1b[Z"), ("Control+P", b"\x10"),
        ("Ctrl+c", b"\x03"), ("Alt+x", b"\x1bx"), ("Shift+KeyA", b"A"), ("Digit7", b"7"),
        (" ", b" "), ("+", b"+"), ("Alt++", b"\x1b+"), ("Control+Space", b"\0"),
        ("é", "é".encode()),
        ("F1", b"\x1bOP"), ("F10", b"\x1b[21~"), ("Control+End", b"\x1b[1;5F"),
        ("Shift+Delete", b"\x1b[3;2~"), ("Tab  Tab", b"\t\t"), ("ArrowUp", b"\x1b[A"),
    ],
)  # fmt: skip
def test_a_key_is_sent_as_an_xterm_sends_it(keys, data):
    assert encode_keys(keys) == data


def test_the_cursor_keys_follow_the_apps_mode():
    assert encode_keys("ArrowUp Home", application_cursor=True) == b"\x1bOA\x1bOH"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("Entre", "did you mean 'Enter'"), ("hello", "use type"), ("Hyper+a", "unknown modifier"),
        ("Control+1", "no way to send"), ("", "name a key"),
    ],
)  # fmt: skip
def test_a_bad_key_is_named(keys, message):
    with pytest.raises(ValueError, match=message):
        encode_keys(keys)


@pytest.mark.parametrize(
    ("modes", "data"),
    [
        ({1006}, b"\x1b[<0;3;2M\x1b[<0;3;2m"),
        ({1015}, b"\x1b[32;3;2M\x1b[35;3;2M"),
        (set(), b'\x1b[M #"\x1b[M##"'),
    ],
)
def test_a_click_is_in_the_encoding_that_the_app_asked_for(modes, data):
    assert mouse.click(modes.__contains__, (1, 2)) == data
