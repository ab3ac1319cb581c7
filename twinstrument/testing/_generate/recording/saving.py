"""Keep the test's file up to date while recording, so that not even SIGKILL loses it."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from twinstrument.errors import UserError
from twinstrument.testing._generate import module
from twinstrument.testing._generate.recording import script
from twinstrument.testing._generate.recording.inputs import Assertion
from twinstrument.testing._generate.recording.recorder import Recorder
from twinstrument.testing._generate.variables import Variables
from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._query.source import call

_SAVE_SECONDS = 0.1
_REST_PER_SAVE = 4  # a long recording must not slow the keys down


class Saver:
    """Inside `with`, a thread saves each change. Call `save` afterwards for the last time."""

    def __init__(
        self,
        recorder: Recorder,
        path: Path,
        *,
        overwrite: bool,
        name: str,
        new_variables: Callable[[], Variables],
        opening: Callable[[], Sequence[str]],
    ) -> None:
        """`opening` returns the statements that launch the app."""
        self.path, self.variables = path, new_variables()
        self._recorder, self._overwrite = recorder, overwrite
        self._name, self._new_variables, self._opening = name, new_variables, opening
        self._is_ours = False
        self._screens: dict[str, Path] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="twinstrument-saver", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join()

    def save(self, ending: Sequence[str] = ()) -> None:
        """Raises UserError, with the whole test in its message, if the file cannot be written."""
        self.variables = variables = self._new_variables()
        steps = script.statements(
            list(self._recorder.inputs), variables, self._screen, self._recorder.background
        )
        test = module.Function(self._name, [*self._opening(), *steps, *ending])
        text = module.module_text([test], variables)
        if self._is_ours:
            with suppress(OSError):  # `write` makes the folder again, or reports
                return self._replace(text)
        self.path = module.write(self.path, text, overwrite=self._overwrite or self._is_ours)
        self._is_ours = True
        return None

    def _replace(self, text: str) -> None:
        """In one step, as half a file would have lost all that was there."""
        target = self.path.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def _screen(self, assertion: Assertion) -> str:
        text = assertion.screen_file
        if self.variables.shows_a_secret(text.split("\n", 2)[-1]):
            if written := self._screens.pop(text, None):  # before it was known to be one
                written.unlink(missing_ok=True)
            return script.LEFT_OUT
        if text not in self._screens:
            try:
                self._screens[text] = module.write(self.path.with_suffix(".screen"), text)
            except UserError:
                return "# A check of the screen is left out, as its file could not be written."
        return call("expect(app).to_match_screen", self._screens[text].name)

    def _run(self) -> None:
        saved: object = None
        resting_until = 0.0
        while not self._stopped.wait(_SAVE_SECONDS):
            # With nothing recorded, there is no reason yet to overwrite anything.
            inputs = self._recorder.inputs
            now = len(inputs), [(each.after.is_settled, each.ended_at) for each in inputs[-1:]]
            if inputs and now != saved and (started := monotonic()) >= resting_until:
                with suppress(UserError):  # the last save reports it
                    self.save()
                    saved = now
                resting_until = started + (monotonic() - started) * (1 + _REST_PER_SAVE)
