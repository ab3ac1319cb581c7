"""Find fewer moves that end in the same problem."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from twinstrument.testing._generate.exploring.moves import Move
from twinstrument.testing._generate.exploring.run import Made

History = list[Made]


def shrink(history: History, replay: Callable[[list[Move]], History | None]) -> Iterator[History]:
    """Yield ever shorter histories. `replay` returns what it did, if the problem came again."""
    tried = {tuple(_moves(history))}
    while True:
        for moves in _candidates(history):
            if tuple(moves) not in tried:
                tried.add(tuple(moves))
                if (shorter := replay(moves)) is not None and size(shorter) < size(history):
                    yield (history := shorter)
                    break
        else:
            return


def size(history: History) -> tuple[int, int]:
    return len(history), sum(len(made.steps) for made in history)


def _candidates(history: History) -> Iterator[list[Move]]:
    """Each costs a launch, so the likeliest come first."""
    moves = _moves(history)
    yield _direct(history, with_settings=False)
    yield _direct(history, with_settings=True)
    yield [move for move in moves if move.kind not in ("browse", "resize")]
    length = len(moves) // 2
    while length > 2:
        for start in range(0, len(moves) - 1, length):
            yield moves[:start] + moves[min(start + length, len(moves) - 1) :]
        length //= 2
    for length in (1, 2):  # two may be a way there and back
        for start in range(len(moves) - length):
            yield moves[:start] + moves[start + length :]
    for start, made in enumerate(history):  # a longer way round
        ends = (i for i in range(len(history) - 1, start, -1) if history[i].screen == made.screen)
        yield moves[:start] + moves[next(ends, start) :]
    yield list(map(_by_mouse, moves))


def _direct(history: History, *, with_settings: bool) -> list[Move]:
    """Leave each screen by the move that left it last, after the last value of each control."""
    last_on = {made.screen: index for index, made in enumerate(history)}
    latest = {made.move.control: made for made in history if made.move.is_setting}
    moves, index = [], 0
    while index < len(history):
        screen = history[index].screen
        leaving = history[index := last_on[screen]]
        settings = (made for made in history[:index] if latest.get(made.move.control) is made)
        moves += [made.move for made in settings if with_settings and made.screen == screen]
        moves.append(leaving.move)
        index += 1
    return moves


def _by_mouse(move: Move) -> Move:
    is_pressed = move.kind == "press" and move.control and move.control.role != "textbox"
    return move._replace(kind="click", argument="") if is_pressed else move


def _moves(history: History) -> list[Move]:
    return [made.move for made in history]
