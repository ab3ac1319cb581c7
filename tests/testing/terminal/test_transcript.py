"""The transcript, fed bytes. The oracle is the text that was written."""

import random

import pytest
from pyghostty import Terminal

from twinstrument.testing._terminal.transcript import Transcript

CLEARS = ["\x1b[H\x1b[2J", "\x1b[H\x1b[2J\x1b[3J", "\x1b[3J\x1b[H\x1b[2J", "\x1b[H\x1b[J", "\x1bc"]


def feed(transcript, text, rng=None):
    data = text.replace("\n", "\r\n").encode()
    while data:
        size = rng.choice([1, 2, 7, 300, 70_000]) if rng else len(data)
        transcript.feed(data[:size])
        data = data[size:]


def words(rng):
    length = rng.choice([0, 0, 1, 9, 10, 11, 20, 45, 400])
    return "".join(rng.choices("ab  é界", k=length)).rstrip()


@pytest.mark.parametrize("seed", range(8))
def test_it_is_what_was_written_and_a_position_stays_put(seed):
    rng = random.Random(seed)
    terminal = Terminal(10, 6)
    transcript, written, positions = Transcript(terminal), "", []
    for _ in range(60):
        lines = [words(rng) for _ in range(rng.choice([1, 3, 40]))]
        text = "\n".join(lines) + "\n" * rng.choice([1, 1, 9, 700])
        feed(transcript, f"gone\r\x1b[K\x1b[1m{text}\x1b[m", rng)
        written += text
        positions.append((transcript.cursor(), len(written)))
        match rng.randrange(6):
            case 0:
                feed(transcript, "end\n" + rng.choice(CLEARS), rng)
                written += "end\n"
            case 1:
                feed(transcript, "\x1b[?1049h\x1b[2J" + "pager\n" * 20, rng)
                assert transcript.read().rstrip() == written.rstrip()
                feed(transcript, "\x1b[?1049l", rng)
            case 2:
                feed(transcript, "\x1b7")  # Ghostty shrinks toward a saved cursor that is lower
                terminal.resize(rng.choice([7, 10, 33]), rng.choice([3, 6, 20]))
    assert transcript.read().rstrip() == written.rstrip()
    for position, offset in positions:
        assert transcript.read(position).rstrip() == written[offset:].rstrip()


def test_a_line_longer_than_the_scrollback_is_one_line():
    transcript = Transcript(Terminal(10, 4))
    line = "".join(f"{number} 界  " for number in range(30_000)) + "end"
    feed(transcript, f"{line}\nnext")
    assert transcript.read() == f"{line}\nnext\n"
    assert transcript.is_complete_from(None)


def test_past_the_limit_the_oldest_text_goes_and_that_is_known():
    transcript = Transcript(Terminal(20, 4), limit=10_000)
    feed(transcript, "".join(f"line {number}\n" for number in range(5000)))
    late = transcript.cursor()
    feed(transcript, "last\n")
    assert "line 0\n" not in transcript.read()
    assert transcript.read().endswith("line 4999\nlast\n")
    assert not transcript.is_complete_from(None)
    assert transcript.is_complete_from(late)


def test_rows_that_scroll_away_within_one_slice_are_known_to_be_lost():
    transcript = Transcript(Terminal(2, 4))
    feed(transcript, "first\nx" + "\x1b[60000b" * 9 + "\nok")
    assert not transcript.is_complete_from(None)
    assert transcript.read().endswith("ok\n")
