"""Text fields: hooks on prompts and input processors, and the facts of a buffer on screen."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from prompt_toolkit.formatted_text import to_formatted_text

from twinstrument.model.ir import NO_FACTS, Facts, Recipe, Run, Scroll
from twinstrument.probes import passwords
from twinstrument.probes.prompt_toolkit import editing
from twinstrument.probes.prompt_toolkit.drawing import window_runs
from twinstrument.probes.prompt_toolkit.listings import Item, Listing
from twinstrument.probes.prompt_toolkit.notes import Notes, kind_for, shape
from twinstrument.probes.prompt_toolkit.recording import Drawn, Field, Recording, this_thread
from twinstrument.probes.prompt_toolkit.text import Fragments, cell_width, plain, styled

if TYPE_CHECKING:
    from prompt_toolkit.document import Document
    from prompt_toolkit.layout import BufferControl
    from prompt_toolkit.shortcuts import PromptSession

    from twinstrument.probes.prompt_toolkit.keys import Keymap

_FRAMEWORK_BUFFERS = frozenset({"", "DEFAULT_BUFFER", "SEARCH_BUFFER", "SYSTEM_BUFFER"})
_SAMPLE = re.compile(r"[^\W_]{1,16}|[^\s\x00-\x1f]")
_SAMPLE_REACH = 512  # characters from the start of a line


_PREVIEW = shape("SearchPreview")
_UNSEEN = Field()


def field_of(subject: object) -> Field:
    """Return the record of a buffer or a control. Outside a frame, it goes nowhere."""
    if (recording := this_thread.recording) is None:
        return Field()
    field = recording.fields.get(id(subject))
    if field is None:
        field = recording.fields[id(subject)] = Field()
    return field


def prompted(session: PromptSession[Any], message: Fragments) -> None:
    field = field_of(getattr(session, "default_buffer", None))
    field.session, field.message = session, message


def processing(control: BufferControl, document: Document) -> None:
    field_of(control).document = document
    if (recording := this_thread.recording) is not None:
        recording.last_processed = control


def masking(control: BufferControl) -> None:
    field_of(control.buffer).masked = True


def put_before(processor: object, control: BufferControl, fragments: Fragments) -> None:
    if fragments and type(processor).__name__ != "ShowArg":
        field_of(control).before[id(processor)] = fragments
    recording = this_thread.recording
    if recording and "prompt_toolkit.ReverseSearchProcessor" in kind_for(type(processor)).ancestry:
        field_of(control).previews = recording.last_processed  # it has just made one for the match


def put_after(processor: object, control: BufferControl, fragments: Fragments) -> None:
    field_of(control).after[id(processor)] = fragments


def facts_of(
    drawn: Drawn,
    notes: Notes,
    recording: Recording,
    keymap: Keymap,
    *,
    caption: str | None,
    scroll: Scroll | None,
    searches: bool,
) -> Facts:
    control = drawn.container.content
    buffer = control.buffer
    of_buffer = recording.fields.get(id(buffer), _UNSEEN)
    of_control = recording.fields.get(id(control), _UNSEEN)
    before = "".join(map(plain, reversed(of_control.before.values())))
    if not of_buffer.masked and not _is_drawn_in_clear(drawn, of_control.document, before):
        of_buffer = field_of(buffer)
        of_buffer.masked = True
    masked, session = of_buffer.masked, of_buffer.session
    passwords.watch(buffer, lambda watched: watched.text, masked=masked)

    label, description = _prompt(drawn, notes, of_buffer, before)
    placeholder = None
    after = "".join(map(plain, of_control.after.values()))
    if session is not None and session.placeholder is not None:
        placeholder = _placeholder(session.placeholder) or (None if buffer.text else after)
    elif not masked:
        description = description or after.strip() or None

    if session is not None:
        multiline = session.multiline() if callable(session.multiline) else session.multiline
    else:
        multiline = not (searches or of_buffer.single_line) and buffer.multiline()
    readonly, focusable = bool(buffer.read_only()), bool(control.is_focusable())
    document = of_control.document or buffer.document  # the match, while it previews a search
    name = of_buffer.question or label or caption
    runs: tuple[Run, ...] | None = None
    if not masked:
        # A prompt names its field after it has scrolled away, and a placeholder after typing.
        has_scrolled = label and session is None and drawn.info and drawn.info.vertical_scroll
        is_name_gone = has_scrolled if name else placeholder and document.text
        if readonly or is_name_gone:
            runs = (Run(0, 0, cell_width(name), name),) if name and not is_name_gone else ()
            runs += window_runs(drawn)
    recipes: tuple[Recipe, ...] = ()
    if focusable and not readonly and of_control.document is not None:
        lines = buffer.document.line_count
        recipes = editing.set_value(
            keymap, drawn.container, buffer, lines, masked=masked, searches=searches
        )
    return Facts(
        label=name,
        placeholder=placeholder,
        drawn=runs,
        native_id=None if buffer.name in _FRAMEWORK_BUFFERS else str(buffer.name),
        description=description,
        value=None if masked else document.text,
        masked=masked,
        caret=None if masked else document.cursor_position,
        suggestion=None if masked else _suggestion(drawn, keymap),
        focusable=focusable,
        disabled=False,
        readonly=readonly,
        multiline=bool(multiline),
        scroll=None if masked else scroll,
        recipes=recipes,
    )


def _suggestion(drawn: Drawn, keymap: Keymap) -> str | None:
    """A buffer keeps its suggestion when the caret leaves the end, although it is not offered."""
    buffer = drawn.container.content.buffer
    if buffer.suggestion is None:
        return None
    has_focus = keymap.app.layout.current_window is drawn.container
    is_offered = (has_focus and buffer.document.is_cursor_at_the_end) or any(
        plain(styled(line, "class:auto-suggestion")) for line in drawn.lines or ()
    )
    return str(buffer.suggestion.text) if is_offered else None


def preview_of(drawn: Drawn, recording: Recording) -> Listing | None:
    """A one-line prompt gives way to its search field, which draws the prompt's text in itself."""
    search = recording.fields.get(id(drawn.container.content), _UNSEEN)
    if search.previews is None or search.document is None or not drawn.lines:
        return None
    document = recording.fields[id(search.previews)].document
    field = recording.fields.get(id(search.previews.buffer), _UNSEEN)
    lead = f"`{search.document.lines[0]}': "
    _, found, shown = (line := plain(drawn.lines[0])).partition(lead)
    if document is None or not found:
        return None
    sample = _SAMPLE.search(document.current_line, 0, 64)
    masked = field.masked or bool(sample and sample[0].casefold() not in shown.casefold())
    facts = Facts(
        label=field.question or _session_prompt(field)[0],
        value=None if masked else document.text,
        masked=masked,
        readonly=True,
    )
    return Listing(None, NO_FACTS, [Item("", _PREVIEW, facts, 0, start=len(line) - len(shown))])


def _prompt(drawn: Drawn, notes: Notes, field: Field, before: str) -> tuple[str | None, str | None]:
    """Return a field's name, and the instruction that comes with it."""
    if field.session is not None:
        return _session_prompt(field)
    if drawn.info is not None and drawn.info.vertical_scroll == 0:
        notes.prompt = (plain(drawn.prefix or ()) + before).strip() or None
    return notes.prompt, None


def _session_prompt(field: Field) -> tuple[str | None, str | None]:
    # Libraries of questions mark the question off from its glyph, its hint and the answer.
    if question := plain(styled(field.message, "class:question")).strip():
        return question, plain(styled(field.message, "class:instruction")).strip() or None
    echoes = styled(field.message, "class:answer") if field.masked else ()
    return plain(each for each in field.message if each not in echoes), None


def _placeholder(placeholder: Any) -> str | None:
    """Return a constant placeholder, which names its field even after typing has hidden it."""
    if callable(placeholder):
        return None
    return plain(to_formatted_text(placeholder))


def _is_drawn_in_clear(drawn: Drawn, document: Document | None, before: str) -> bool:
    """Catch a home-made mask: a sample of the text must be among the fragments drawn for it."""
    if document is None or drawn.info is None:
        return False
    first, sources = drawn.info.vertical_scroll, document.lines
    for number, fragments in enumerate(drawn.lines or (), first):
        if number < len(sources) and (sample := _SAMPLE.search(sources[number], 0, 64)):
            reach = _SAMPLE_REACH + len(before)
            shown = "".join([each[1][:reach] for each in fragments[:reach]])
            return sample[0].casefold() in shown.replace(before, "", 1).casefold()
    return True


def focused_secret(recording: Recording, app: Any) -> str | None:
    """Return the text of the focused buffer if it is masked."""
    buffer = app.layout.current_buffer
    return buffer.text if recording.fields.get(id(buffer), _UNSEEN).masked else None
