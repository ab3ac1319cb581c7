"""Enter a command or an answer at the prompt that the app shows now, and follow its output."""

from __future__ import annotations

from collections.abc import Callable

from twinstrument.model import roles
from twinstrument.testing._actions import until
from twinstrument.testing._actions.entry import CommandEntry, focused
from twinstrument.testing._query.errors import NotYet
from twinstrument.testing._query.queries import Query
from twinstrument.testing._session.outputs import Command
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.capture import Capture
from twinstrument.testing._tree.texts import TextMatch, checked_text, matches, quoted

__tracebackhide__ = True

_LONGEST_QUESTION = 200


def check_text(text: object) -> None:
    if not isinstance(text, str):
        raise TypeError(f"give the text as a str, not {type(text).__name__}")


def checked_end(keyword: str, end: object) -> TextMatch | None:
    """Return the text that names an output's end. Refuse one that any output would match."""
    if end is None:
        return None
    text = checked_text(end)
    if not text.strip() if isinstance(text, str) else text.search(""):
        raise ValueError(
            f"{keyword}={quoted(text)} matches any output; give text that marks its end"
        )
    return text


def wait_for_prompt(step: Step, question: TextMatch | None = None) -> None:
    """Wait until the app asks for text. A forced step waits only for its question to be shown."""

    def is_asked() -> bool:
        return question is not None and any(matches(question, each) for each in questions(step))

    def asks() -> None:
        if not step.is_forced:
            step.require_prompt(is_asked=is_asked())
        if step.session.exit_status is not None:
            raise NotYet("there is nothing to send input to")
        if not step.is_forced and step.outputs.shows_progress_bar():
            raise NotYet("the app shows a progress bar, and no prompt")
        if question is not None and not is_asked():
            shown = next(filter(str.strip, questions(step)), "")[-_LONGEST_QUESTION:]
            raise NotYet(f"the app is asking {quoted(shown.strip())}")
        if not step.is_forced:
            step.require_no_ending_output()

    step.until(asks)


def questions(step: Step) -> list[str]:
    """Return the names of the focused field and of its list, and the cursor's line."""
    names = []
    if (node := focused(step)) is not None:
        names = [each.name for each in node.ancestors() if each.role in roles.COLLECTIONS]
        names += [node.name] if node.role not in roles.ITEMS else []
    return [*names, _cursor_line(step)]


def _cursor_line(step: Step) -> str:
    transcript, screen = step.transcript, step.session.screen()
    if transcript.is_covered:
        return "".join(screen.text.split("\n")[screen.cursor[0] :][: screen.cursor_visible])
    cursor, last = transcript.cursor(), step.outputs.last
    if transcript.editor_start and (drawn := transcript.read(transcript.editor_start, cursor)):
        *above, line = drawn.split("\n")
        # An editor breaks a long prompt into rows itself. A blank at the break is not kept.
        while above and len(above[-1]) >= screen.columns - 1:
            line = above.pop().ljust(screen.columns) + line
        return line
    line = transcript.line_before(cursor)
    return last.capture.without_question(line, cursor) if last else line


def submit(
    step: Step, text: str, opening: str, end: TextMatch | Query | None, question: TextMatch | None
) -> Command:
    """Wait for a prompt, and enter the text. `opening` is the call as far as the text.

    `end` is what the test has given as `until=`.
    """
    wait_for_prompt(step, question)
    step.outputs.before_command(is_answer=question is not None)
    named = None
    if end is not None:
        named = (
            until.of_locator(step.state, end)
            if isinstance(end, Query)
            else until.of_text(step.state, end)
        )
    entry = CommandEntry(step, text)
    capture = entry.send()
    step.label = f"{opening}{entry.shown})"
    command = Command(step.label, capture, step.session.last_input, entry.is_in_pager, named)
    step.command = step.outputs.last = command
    step.fails_on_crash = False  # what the command causes is for the next step, which may expect it
    if not step.is_forced:
        entry.require_taken(capture)
    step.outputs.add(command)
    return command


def output_of(step: Step, send_keys: Callable[[], object]) -> Command:
    """Return the output of the keys that a function sends, from the first of them on."""
    session, captures = step.session, list[Capture]()

    def begin(data: bytes) -> None:
        if not captures:
            captures.append(_capture_of_key(step, data))

    session.on_input.append(begin)
    try:
        send_keys()
    finally:
        session.on_input.remove(begin)
    begin(b"")
    command = Command(step.label, captures[0], session.last_input, captures[0].began_covered)
    step.outputs.add(command, weakly=True)
    return command


def _capture_of_key(step: Step, data: bytes) -> Capture:
    is_control = len(data) == 1 and data < b" " and data not in b"\r\n\t"
    echo = f"^{chr(data[0] + 64)}" if is_control else data.decode(errors="replace").strip()
    session = step.session
    is_echoed = not is_control and session.process.line_buffered and session.process.echoes
    return Capture(
        step.transcript, None, is_echoed=is_echoed, key=echo, is_framework=session.has_tree
    )
