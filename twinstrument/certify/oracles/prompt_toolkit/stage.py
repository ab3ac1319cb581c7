"""Run an application in this process, and hold it still between frames."""

from __future__ import annotations

import asyncio
import io
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

from prompt_toolkit.application import Application, create_app_session
from prompt_toolkit.data_structures import Size
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.input.ansi_escape_sequences import REVERSE_ANSI_SEQUENCES
from prompt_toolkit.input.vt100_parser import Vt100Parser
from prompt_toolkit.key_binding.key_processor import KeyPress, KeyPressEvent
from prompt_toolkit.keys import KEY_ALIASES, Keys
from prompt_toolkit.output.vt100 import Vt100_Output

from twinstrument.model.ir import Frame, Rect
from twinstrument.probes import outlet, subjects
from twinstrument.probes.prompt_toolkit import terminal
from twinstrument.publishing import snapshot_of
from twinstrument.testing._terminal.keys import ALT, CONTROL, SHIFT, parse_keys
from twinstrument.testing._tree.geometry import cells_of
from twinstrument.testing._tree.tree import Node, Tree


class _Terminal(io.TextIOWrapper):
    def isatty(self) -> bool:
        return True

    def fileno(self) -> int:
        return -1


class StagedApplication:
    """A running application, and the consumer of its frames."""

    def __init__(self, columns: int, rows: int) -> None:
        self.size = Size(rows=rows, columns=columns)
        self.frame = Frame(terminal.FRAMEWORK, columns, rows)
        self.app: Application[Any]
        self._errors: list[BaseException] = []
        self._tree: Tree | None = None

    def begin_draw(self) -> None:
        pass

    def end_draw(self) -> None:
        pass

    def publish(self, frame: Frame, writer: outlet.Writer) -> None:
        self.frame, self._tree = frame, None

    def fail(self, error: BaseException) -> None:
        self._errors.append(error)

    @property
    def tree(self) -> Tree:
        """The last frame, as a driver would see it."""
        if self._errors:
            raise self._errors[0]
        if self._tree is None:
            self._tree = Tree(snapshot_of(self.frame))
        return self._tree

    def node_of(self, widget: object) -> Node | None:
        return self.tree.by_id.get(f"n{subjects.identity_of(widget)}")

    def recipients(self) -> dict[tuple[int, int], Node]:
        tree = self.tree
        return {cell: tree.by_id[to] for run, to in tree.hit_runs() for cell in cells_of(run)}

    def painted_in(self, rect: Rect) -> str:
        """Return the characters on the framework's own screen, for a layout that starts on top."""
        screen = self.app.renderer.last_rendered_screen
        assert screen is not None
        return "".join(screen.data_buffer[row][column].char for row, column in cells_of(rect))

    def redraw(self) -> None:
        self.app._redraw()

    def send(self, text: str) -> None:
        """Give raw input to the framework's parser and key processor, then draw."""
        Vt100Parser(self.app.key_processor.feed).feed_and_flush(text)
        self.app.key_processor.process_keys()
        if not self.app.is_done:
            self.redraw()

    def press(self, keys: str) -> None:
        self.send(_sequences(keys))

    def perform(self, node: Node, *actions: str, value: str = "") -> None:
        """Follow published recipes, back to back as a driver does."""
        keys = []
        for action in actions:
            steps = node.recipe(action)
            assert steps is not None, f"{node} has no recipe for {action}"
            keys += [_sequences(step["key"]) if "key" in step else value for step in steps]
        self.send("".join(keys))

    def mouse(self) -> Callable[[int, int, str], None]:
        """Return a function that hands a press ("M") or a release ("m") to the mouse binding."""
        processor = self.app.key_processor
        binding = processor._bindings.get_bindings_for_keys((Keys.Vt100MouseEvent,))[-1]

        def dispatch(row: int, column: int, final: str) -> None:
            press = KeyPress(Keys.Vt100MouseEvent, f"\x1b[<0;{column + 1};{row + 1}{final}")
            binding.handler(KeyPressEvent(weakref.ref(processor), None, [press], [], False))

        return dispatch


def perform(
    build: Callable[[], Application[Any]],
    script: Callable[[StagedApplication], object],
    size: tuple[int, int] = (40, 14),
) -> Any:
    """Run `script`, which may be asynchronous, once the app has drawn. Return the app's result."""
    stage = StagedApplication(*size)
    output = Vt100_Output(_Terminal(io.BytesIO(), "utf-8"), lambda: stage.size, term="xterm")

    async def direct() -> None:
        try:
            stage.tree  # noqa: B018 - raises what the probe has raised
            if asyncio.iscoroutine(rest := script(stage)):
                await rest
        except Exception as error:
            failures.append(error)
        stage.app.renderer._waiting_for_cpr_futures.clear()  # or the exit waits a second
        if not stage.app.is_done:
            stage.app.exit()

    def begin() -> None:
        stage.app.create_background_task(direct())

    failures: list[Exception] = []
    with (
        create_pipe_input() as keyboard,
        create_app_session(keyboard, output),
        mock.patch.object(outlet, "is_our_terminal", lambda _: True),
        mock.patch.object(outlet, "consumer", stage),
    ):
        stage.app = build()
        result = stage.app.run(pre_run=begin, set_exception_handler=False)
    if failures:
        raise failures[0]
    return result


@contextmanager
def blaming(description: str) -> Iterator[None]:
    """Say which case an assertion failed in."""
    try:
        yield
    except AssertionError as error:
        raise AssertionError(f"{error}, in {description}") from None


def require_judged(count: int, least: int, what: str) -> None:
    """An oracle passes over what it cannot judge, so it must not pass on too few cases."""
    assert count >= least, f"only {count} {what} were judged, and {least} are required"


def _sequences(keys: str) -> str:
    """Encode by the framework's own table, as certifying must not need the [testing] extra."""
    text = ""
    for chord in parse_keys(keys):
        text += "\x1b" * bool(chord.modifiers & ALT)
        if chord.text and not chord.modifiers & CONTROL:
            text += chord.text
            continue
        name = "c-" * bool(chord.modifiers & CONTROL) + "s-" * bool(chord.modifiers & SHIFT)
        name += chord.key.removeprefix("Arrow").replace(" ", "space").lower()
        text += REVERSE_ANSI_SEQUENCES[Keys(KEY_ALIASES.get(name, name))]
    return text
