"""Play the terminal for one command: emulate its output, and answer its queries."""

from __future__ import annotations

from collections import deque
from copy import copy
from dataclasses import replace
from typing import Any

from twinstrument.testing._process.process import Job
from twinstrument.testing._process.sandbox.denials import Denied
from twinstrument.testing._protocol.messages import Widths
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._session.transport import Offer, PromptState, Transport
from twinstrument.testing._terminal.command_text import starts_a_job
from twinstrument.testing._terminal.emulator import Emulator
from twinstrument.testing._terminal.known_prompts import Cue
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._terminal.themes import Theme
from twinstrument.testing._terminal.transcript import TextPosition
from twinstrument.testing._tree.tree import Tree

_EVERYTHING = Offer()
_ANSWER_SECONDS = 5.0  # for the probe to read its longest list on a busy machine


class Session(Transport):
    """A transport with an emulator behind it. Use `emulator` only while holding `lock`."""

    def __init__(
        self,
        job: Job,
        server: Server | None = None,
        offer: Offer = _EVERYTHING,
        *,
        grapheme_clusters: bool | None = None,
        theme: Theme = "dark",
    ) -> None:
        """Unless `grapheme_clusters` says how the terminal measures text, the probes do."""
        self.reads_cells = False  # whether each screen has its cells, which takes time
        self.denials = deque[Denied]()  # by its sandbox. A thread adds to it, so read a copy
        self._editor_at_input: TextPosition | None = None
        self._overwritten_tree: Tree | None = None
        # At the last Enter: the cursor, and the start of the open line editor.
        self._entered: tuple[TextPosition, TextPosition | None] | None = None
        self._entered_line = ""  # if the last input was Enter, with its prompt
        self._has_earlier_job = False  # an input before it has started one, behind a relay
        self._follows_probe_widths = grapheme_clusters is None
        self.emulator = Emulator(job.size, self._reply, theme=theme, encoding=job.encoding)
        self.emulator.set_grapheme_clusters(bool(grapheme_clusters))
        super().__init__(job, server or Server(thorough=False), offer)

    def screen(self, *, cells: bool = False) -> Screen:
        """Return what the terminal shows now."""
        with self.lock:
            return self.emulator.screen(cells=cells or self.reads_cells)

    @property
    def is_overwritten(self) -> bool:
        """Whether output has changed the screen's text since the newest frame."""
        return (
            self.has_tree
            and self.output_length > self.output_length_at_marker
            and self.screen().text != self.last.screen.text
        )

    def tree(self, *, with_later_output: bool) -> Tree:
        """Return the newest tree, which can ask the app about its lists.

        `with_later_output` joins it with what has been printed over it since.
        """
        tree = self.last.tree
        tree.ask_for_rows = self._ask_for_rows
        if not (with_later_output and self.is_overwritten):
            return tree
        text, later = self.screen().text, self._overwritten_tree
        if later is None or later.snapshot is not tree.snapshot or later.screen_text != text:
            later = self._overwritten_tree = copy(tree)
            later.screen_text = text
        return later

    def _ask_for_rows(self, node_id: str) -> list[Any] | None:
        pid = self.control.pid_of(self.channels.owner.session_id)
        rows: list[Any] | None = self.control.ask(pid, "rows", node_id, _ANSWER_SECONDS)
        return rows

    def prompt_state(self) -> PromptState:
        transcript, cue = self.emulator.transcript, Cue.NONE
        editor, is_covered = transcript.editor_start, transcript.is_covered
        if self.last_input.has_reached_named_end:
            cue = Cue.NAMED_END
        elif self.has_written_since_input:
            is_new = editor is not None and editor is not self._editor_at_input
            line = transcript.cursor_line()
            # A job may have printed below the prompt since.
            has_drawn = is_new and (
                bool(line.strip())
                or transcript.prompts.is_in(transcript.read(editor, transcript.cursor()))
            )
            cue = transcript.prompts.cue(
                line,
                self.last_input.data.decode(self.emulator.encoding, "replace"),
                is_in_editor=editor is not None or is_covered,
                is_new_editor=has_drawn and not is_covered,
            )
        if cue is Cue.NONE and self._awaits_prompt():
            cue = Cue.PROMPT_GONE
        is_in_editor = editor is not None or is_covered
        return PromptState(cue, is_in_editor, is_covered, self._starts_job(), self._has_earlier_job)

    def _starts_job(self) -> bool:
        line = "" if self.last_input.has_reached_named_end else self._entered_line
        return bool(line) and starts_a_job(line, self.screen().text)

    def echo(self, data: bytes) -> None:
        """Show something as if the terminal had echoed it."""
        with self.lock:
            self._show(data)

    def resize(self, columns: int, rows: int) -> None:
        self.require_terminal()
        with self.lock:
            self.drain()
            self._note_input(b"")
            self.process.resize(columns, rows)
            self.emulator.resize(columns, rows)
            self._write(b"")

    def _note_input(self, data: bytes) -> None:
        has_job = self._has_earlier_job or self._starts_job()
        self._has_earlier_job = has_job and self.process.is_transparent
        super()._note_input(data)
        transcript = self.emulator.transcript
        self._editor_at_input = transcript.editor_start
        transcript.on_input()
        self._entered_line = transcript.cursor_line() if data == b"\r" else ""
        if data == b"\r":
            is_own_screen = self.has_tree or transcript.is_covered
            self._entered = None if is_own_screen else (transcript.cursor(), self._editor_at_input)

    def _awaits_prompt(self) -> bool:
        transcript = self.emulator.transcript
        if self._entered is None or transcript.is_covered:
            return False
        (start, editor), cursor = self._entered, transcript.cursor()
        if editor is not transcript.editor_start:
            return False
        _, newline, later = transcript.read(start, cursor).partition("\n")
        has_begun = bool(newline) or not (editor or self.has_written_since_input)
        return has_begun and transcript.prompts.is_awaited(later)

    def _reply(self, data: bytes) -> None:
        self._follow_width()
        self._write(data)

    def _take_output(self, data: bytes) -> None:
        # A probe speaks before it draws, so its word is here by the time that its frame is.
        self.control.poll()
        if (said := self.control.take(Widths)) and self._follows_probe_widths:
            self.emulator.set_grapheme_clusters(said[-1].grapheme_clusters)
        super()._take_output(data)

    def _show(self, data: bytes) -> None:
        if data:
            super()._show(data)
            self.emulator.feed(data)
            self._follow_width()
            self._note_moved_layout()

    def _note_moved_layout(self) -> None:
        """Take the newest frame's place back, as the app need not draw again after a print."""
        frame = self.frame
        if frame and not frame.screen.has_moved_layout and self.emulator.has_moved_layout:
            self.frame = replace(frame, screen=frame.screen._replace(has_moved_layout=True))

    def _follow_width(self) -> None:
        """Resize the pty after the app has switched between 80 and 132 columns."""
        if (size := self.emulator.size) != self.process.size:
            self.process.resize(*size)
