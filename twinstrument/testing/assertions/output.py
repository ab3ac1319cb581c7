"""Assertions on what an app printed."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import zip_longest

from twinstrument.testing._query.errors import Never
from twinstrument.testing._query.source import call
from twinstrument.testing._steps.step import Step
from twinstrument.testing._tree.texts import TextMatch, checked_text, quoted
from twinstrument.testing.assertions.base import Timeout
from twinstrument.testing.output import Output

__tracebackhide__ = True

_LONGEST_QUOTE = 200


class OutputAssertions:
    """Returned by `expect(output)`. Line breaks and inner spaces count."""

    def __init__(self, output: Output, message: str | None = None) -> None:
        self._output, self._message = output, message

    def to_contain_text(
        self,
        text: TextMatch,
        *,
        ignore_case: bool = False,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """Pass as soon as the text has been printed, even while the command is running."""
        with self._step("to_contain_text", text, ignore_case, force, timeout) as step:
            self._output._search(step, _finder(text, ignore_case))

    def not_to_contain_text(
        self,
        text: TextMatch,
        *,
        ignore_case: bool = False,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """Wait for the end of the output, and pass if the text was not shown, even briefly."""
        is_in = _finder(text, ignore_case)
        with self._step("not_to_contain_text", text, ignore_case, force, timeout) as step:
            # prompt_toolkit breaks what is typed into rows itself, so the terminal sees no wrap.
            full_row = re.compile(rf"(?m)^(.{{{step.session.screen().columns}}})\n")
            self._output._require_absent(
                step,
                lambda printed: (
                    is_in(printed)
                    or (self._output._command is None and is_in(full_row.sub(r"\1", printed)))
                ),
            )

    def to_have_text(
        self,
        text: TextMatch,
        *,
        ignore_case: bool = False,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """Wait for the end of the output, and compare all of it, but for blanks at its ends."""
        with self._step("to_have_text", text, ignore_case, force, timeout) as step:
            printed = self._output._whole(step)
            if difference := _difference(step, text, printed, ignore_case):
                raise Never(difference)
            if not printed.strip():
                self._output._require_complete_view(step)

    def not_to_have_text(
        self,
        text: TextMatch,
        *,
        ignore_case: bool = False,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """Wait for the end of the output, and pass if it differs, as does all that was shown."""
        with self._step("not_to_have_text", text, ignore_case, force, timeout) as step:
            if not _difference(step, text, self._output._whole(step), ignore_case):
                raise Never("that is the output")
            if isinstance(text, re.Pattern) or text.strip():
                self._output._require_absent(
                    step, lambda shown: not _difference(step, text, shown, ignore_case)
                )

    def _step(
        self, matcher: str, text: TextMatch, ignore_case: bool, force: bool, timeout: Timeout
    ) -> AbstractContextManager[Step]:
        written = call(matcher, checked_text(text), ignore_case=ignore_case, force=force)
        label = f"expect({self._output!r}).{written}"
        return self._output._driver.step(
            "assertion", label, timeout, message=self._message, force=force
        )


def _canonical(text: str, ignore_case: bool) -> str:
    return unicodedata.normalize("NFC", text.casefold() if ignore_case else text)


def _finder(wanted: TextMatch, ignore_case: bool) -> Callable[[str], bool]:
    if isinstance(wanted, re.Pattern):
        pattern = re.compile(wanted.pattern, wanted.flags | re.IGNORECASE * ignore_case)
        return lambda printed: pattern.search(printed) is not None
    # The last line has ended too, and a prompt's last blank is cut like any other.
    text = _canonical(wanted, ignore_case)
    last = text.rstrip()

    def is_in(printed: str) -> bool:
        printed = _canonical(printed, ignore_case)
        return text in printed or bool(last and printed.endswith(last))

    return is_in


def _difference(step: Step, wanted: TextMatch, printed: str, ignore_case: bool) -> str | None:
    if isinstance(wanted, re.Pattern):
        return None if _finder(wanted, ignore_case)(printed) else "the output does not match"
    wanted, printed = wanted.strip(), printed.strip()
    if _canonical(wanted, ignore_case) == _canonical(printed, ignore_case):
        return None

    def shown(line: str | None) -> str:
        if line is None:
            return "the end"
        return quoted(step.secrets.hidden_in(line)[:_LONGEST_QUOTE])

    pairs = enumerate(zip_longest(wanted.split("\n"), printed.split("\n")), 1)
    return next(
        f"line {number} is {shown(actual)}, not {shown(line)}"
        for number, (line, actual) in pairs
        if None in (line, actual)
        or _canonical(line, ignore_case) != _canonical(actual, ignore_case)
    )
