"""Write a run of typing and corrections as `fill`, `submit`, `answer` or `type`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from twinstrument.model.secret_names import asks_for_a_secret
from twinstrument.testing._generate.recording.inputs import Input, State
from twinstrument.testing._generate.recording.rules import RuleContext, Written
from twinstrument.testing._generate.statements import Statement, statement
from twinstrument.testing._secrets import echo
from twinstrument.testing._secrets.line_editor import LineEditor

_ERASING = ("Backspace", "Control+h", "Control+u", "Control+w")
_MOVING = ("ArrowLeft", "ArrowRight", "Home", "End", "Delete")
_EDITING = (
    *_ERASING, *_MOVING, "Control+ArrowLeft", "Control+ArrowRight", "Alt+Backspace", "Alt+b",
    "Alt+f", "Alt+d", *(f"Control+{letter}" for letter in "abefkty_"),
)  # fmt: skip
_RECALLING = ("Tab", "Shift+Tab", "ArrowUp", "ArrowDown", "Control+n", "Control+p", "Control+d")
_COMMAND_PROMPT = re.compile(r"([>$#%\u276f\u00bb]|\[\d+\]:|\.\.\.:?)\s*$")
_LONGEST_REPLACED, _LONGEST_QUESTION = 200, 50
_FEWEST_SECRET_CHARACTERS = 3


def in_a_field(context: RuleContext, start: int) -> Written | None:
    """The field says what it holds, so corrections, completion and history need no steps."""
    inputs, first = context.inputs, context.inputs[start].before
    if (node := first.textbox) is None or node.id in context.unfillable:
        return None
    if not node.masked and (node.value is None or len(node.value) > _LONGEST_REPLACED):
        return None
    end = start
    while end < len(inputs) and _edits(inputs[end]):
        end += 1
    if end == start or (last := inputs[end - 1].after.textbox) is None:
        return None
    if any(map(_is_rewritten, inputs[start:end])):
        context.unfillable.add(node.id)
        return None
    is_masked = node.masked or last.masked  # a home-made mask is seen only once it has text
    if not (text := _line(inputs[start:end]) if is_masked else last.value) and is_masked:
        return None
    value = context.variables.secret(text, node.name, first.screen) if text and is_masked else text
    if text and _is_submitted(inputs, end) and not _follows_late_choices(inputs, end):
        return Written(end + 1, [_entered(first, value)])
    if text is None or text == node.value or (locator := first.locator(node)) is None:
        return None
    if is_masked:
        context.unfillable.add(node.id)
    return Written(end, [statement(locator, "fill", value)])


def at_a_plain_prompt(context: RuleContext, start: int) -> Written | None:
    """With no tree, the line is worked out from the keys."""
    inputs, first = context.inputs, context.inputs[start].before
    if first.tree.nodes or not first.is_at_prompt:
        return None
    end = start
    while end < len(inputs) and _stays_on_the_line(inputs[end]):
        end += 1
    text = _line(inputs[start:end], is_whole=first.reads_lines)
    if not text or not _is_submitted(inputs, end):
        return None
    is_secret = first.hides_input or not (first.reads_lines or _was_shown(text, inputs[start:end]))
    value = context.variables.secret(text, first.question, first.screen) if is_secret else text
    if start and not first.reads_lines and inputs[start - 1].key in (*_RECALLING, *_EDITING):
        return Written(
            end + 1, [statement("app", "submit", value)]
        )  # the line is more than a question
    return Written(end + 1, [_entered(first, value)])


def one_key_answer(context: RuleContext, start: int) -> Written | None:
    """Enter by itself, which takes a default or a choice, or the "y" of a confirmation."""
    this = context.inputs[start]
    before, node = this.before, this.before.textbox
    if _is_submitted(context.inputs, start):
        if node or not before.tree.nodes or this.ends_prompt:
            return Written(start + 1, [_entered(before, "")])
    elif len(this.text.strip()) == 1 and before.is_at_prompt and not before.hides_input:
        if before.tree.nodes:
            is_whole_answer = this.ends_prompt and node is not None and node.value == ""
        else:
            is_whole_answer = not (before.reads_lines or _stays_on_the_line(this))
        if is_whole_answer and this.after.is_settled:
            return Written(start + 1, [_entered(before, this.text)])
    return None


def as_typed(context: RuleContext, start: int) -> Written | None:
    """Text that no other rule explains is sent as it was."""
    inputs, first = context.inputs, context.inputs[start]
    if not first.text:
        return None
    end, method = start + 1, "type" if first.key or len(first.text) == 1 else "paste"
    while method == "type" and end < len(inputs) and _types_on(inputs[end - 1], inputs[end]):
        end += 1
    text = "".join(each.text for each in inputs[start:end])
    node, force = first.before.textbox, not first.before.is_settled
    if first.before.hides_input or _may_be_secret(text, inputs, start, end):
        label = node.name if node else first.before.question
        secret = context.variables.secret(text, label, first.before.screen)
        return Written(end, [statement("app", method, secret, force=force)])
    if method == "type" and first.before.tree.nodes and node is None and len(text.rstrip()) < 2:
        return None  # one key is pressed
    if text.startswith(" ") and first.before.focused and node is None:
        return None  # Space operates that control
    return Written(end, [statement("app", method, text, force=force)])


def _types_on(last: Input, this: Input) -> bool:
    """Whether a key goes where the one before it went."""
    was, now = last.before, this.before
    is_same_kind = (was.hides_input, bool(was.textbox)) == (now.hides_input, bool(now.textbox))
    return len(this.text) == 1 and is_same_kind and not last.ends_prompt


def _may_be_secret(text: str, inputs: Sequence[Input], start: int, end: int) -> bool:
    """A program that we cannot see into, or that was busy, may have taken it for a password."""
    first = inputs[start].before
    if not first.is_settled and any(e.text and e.before.hides_input for e in inputs[end : end + 1]):
        return True  # it is the start of one
    last = inputs[end - 1].after
    if first.textbox and last.textbox and last.textbox.value:  # its value may be its own mask
        was, now = first.textbox.value or "", last.textbox.value
        return len(now) - len(was) >= len(text) > 1 and not echo.is_in_value(text, was, now)
    if echo.is_masked(text, first.screen, last.screen):
        return True
    if first.textbox or len(set(text)) < _FEWEST_SECRET_CHARACTERS:
        return False
    if first.tree.nodes:  # an app's own widget may mask it, but keys that move about are commands
        places = {each.before.focused and each.before.focused.id for each in inputs[start:end]}
        if len(places) > 1 or (end < len(inputs) and inputs[end].key not in ("Enter", "Tab")):
            return False
    elif _are_hotkeys(inputs[start:end]):
        return False
    # A terminal echoes what is typed ahead, even if `getpass` is about to read it.
    return not first.is_settled or not _was_shown(text, inputs[start:end])


def _are_hotkeys(run: Sequence[Input]) -> bool:
    """Tell whether most keys have changed more than a field would, with no question asked."""
    states = [each.before for each in run]
    if any(asks_for_a_secret(e.screen) or echo.ends_in_a_label(e.question) for e in states):
        return False
    have_acted = (len(echo.changed_rows(e.before.screen, e.after.screen)) > 1 for e in run)
    return all(each.is_settled for each in states) and sum(have_acted) > max(len(run) / 2, 1)


def _was_shown(text: str, run: Sequence[Input]) -> bool:
    return not text.strip() or echo.is_on_screen(text, run[0].before.screen, run[-1].after.screen)


def _edits(this: Input) -> bool:
    was, now = this.before.textbox, this.after.textbox
    if was is None or now is None or this.ends_prompt or this.after.counterpart(was) is not now:
        return False
    if was.masked or now.masked:
        is_known = bool(this.text) or this.key in (*_ERASING, *_MOVING)
        return is_known and all(each.masked or each.value == "" for each in (was, now))
    if was.value is None or now.value is None:
        return False
    if this.is_enter:  # it may begin a line, or close a menu of completions
        has_chosen = any(n.state.get("selected") for n in this.before.tree.find("menuitem"))
        is_longer = now.value.count("\n") > was.value.count("\n")
        return is_longer or (has_chosen and this.before.is_at_prompt)
    if this.text or this.key in _RECALLING:
        return now.value != was.value or (this.before.is_at_prompt and not this.text)
    return this.key in _EDITING


def _is_rewritten(this: Input) -> bool:
    """Whether the field added text of its own to a key, which it would do again in a `fill`."""
    was, now = this.before.textbox, this.after.textbox
    if not (this.text and was and now and now.value) or now.masked:
        return False
    return bool(Counter(now.value) - Counter(was.value) - Counter(this.text))


def _follows_late_choices(inputs: Sequence[Input], index: int) -> bool:
    """Whether the selection changed by itself before this input, as when a search has ended."""
    was, now = (
        [node.name for node in state.tree.nodes if node.state.get("selected")]
        for state in (inputs[index - 1].after, inputs[index].before)
    )
    return was != now


def _stays_on_the_line(this: Input) -> bool:
    if not this.before.is_at_prompt or this.ends_prompt:
        return False
    if this.text and not this.before.reads_lines:  # one key may be the whole answer
        return this.after.is_at_prompt and not this.after.reads_lines
    return this.key in _ERASING or (bool(this.text) and "\n" not in this.text)


def _is_submitted(inputs: Sequence[Input], index: int) -> bool:
    return index < len(inputs) and inputs[index].is_enter and inputs[index].capture is not None


def _line(run: Sequence[Input], *, is_whole: bool = True) -> str | None:
    """Return what these keys leave on a line. None: they erase what was there before them."""
    line = LineEditor()
    for each in run:
        if each.key in _ERASING and not (line.left or is_whole):
            return None
        if each.text:
            line.insert(each.text)
        else:
            line.press(each.key)
    return line.text


def _entered(state: State, text: object) -> Statement:
    """A question is named, so that the answer goes to no other. A command's prompt may vary."""
    line = state.question.strip().rpartition("\n")[2]
    question = re.split(r"(?<=[\w?])\s+[(\[]", line)[0].strip().lstrip("? ").rstrip(": ")
    if not re.search(r"\w", question) or (_COMMAND_PROMPT.search(line) and not state.hides_input):
        return statement("app", "submit", text)
    if len(question) > _LONGEST_QUESTION:
        question = question[:_LONGEST_QUESTION].rpartition(" ")[0] or question[:_LONGEST_QUESTION]
    return statement("app", "answer", question, text)
