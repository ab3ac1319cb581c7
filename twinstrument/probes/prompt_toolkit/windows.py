"""What one painted Window shows: a text, a field, a button or a list of items."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from twinstrument.channel import control as our_driver
from twinstrument.model.ir import NO_FACTS, Child, Facts, Kind, Recipe, Scroll, focus_recipe
from twinstrument.probes import passwords
from twinstrument.probes.prompt_toolkit import fields, hotspots, items, traversal
from twinstrument.probes.prompt_toolkit.drawing import window_runs
from twinstrument.probes.prompt_toolkit.keys import Keymap
from twinstrument.probes.prompt_toolkit.listings import Listing, WindowState
from twinstrument.probes.prompt_toolkit.notes import Layer, Notes, existing_notes, kind_for, shape
from twinstrument.probes.prompt_toolkit.text import plain
from twinstrument.probes.subjects import by_class

if TYPE_CHECKING:
    from prompt_toolkit.application import Application
    from prompt_toolkit.layout.containers import Window, WindowRenderInfo

    from twinstrument.probes.prompt_toolkit.recording import Drawn, Recording

_TOOLBAR, _VALIDATION, _QUESTION = shape("Toolbar"), shape("ValidationError"), shape("Question")
_BLANK = shape("Part")
_BASIC_CONTROLS = frozenset({"BufferControl", "DummyControl", "FormattedTextControl"})
# Read as mere text, as in a release that is not certified, these have items without nodes.
_LISTS = frozenset(
    {
        "prompt_toolkit._DialogList",
        "questionary.InquirerControl",
        "InquirerPy.InquirerPyUIListControl",
    }
)
_PRESS = "prompt_toolkit.widgets.base:Button._get_key_bindings.<locals>._"
_ENDLESS = 1 << 31  # lines; a control that has no end claims more
_SHORTEST_SECRET = 4  # anything shorter is found in most sentences


class Content(NamedTuple):
    kind: Kind
    facts: Facts
    children: tuple[Child, ...] = ()
    focus: tuple[int, ...] | None = None  # the way down to the focus, if it is here
    outranks: bool = False  # the focus is here even if the framework's is elsewhere


@by_class
def combined_kind(
    widget: type | None, container: type, control: type | None = None, form: Kind | None = None
) -> Kind:
    """Describe one object that stands for a widget, its container and that one's control."""
    kinds = [kind_for(cls) for cls in (widget, container, control) if cls is not None]
    name = kinds[0].name
    if widget is None and name == "Window" and control is not None:
        if kinds[-1].name not in _BASIC_CONTROLS:
            name = kinds[-1].name
        elif form is not None and form is not _BLANK:
            name = form.name
    ancestry = (key for kind in ([form] if form else []) + kinds for key in kind.ancestry)
    return Kind(name, tuple(dict.fromkeys(ancestry)), all(kind.stock for kind in kinds))


class WindowReader:
    """Reads the windows of one frame, in document order."""

    def __init__(self, app: Application[Any], recording: Recording) -> None:
        self._app = app
        self._recording = recording
        self._keymap = Keymap(app)
        self._focused = app.layout.current_window
        self._ways: dict[Window, tuple[str, ...]] = {}  # the keys that focus each
        if our_driver.channel is None:  # it has no use for them, and they change with the focus
            self._ways = {self._focused: (), **traversal.ways_from_focus(self._keymap)}
        self.captions: dict[Notes | None, str] = {}
        self.caption_windows: dict[Notes, Drawn] = {}

    def read(
        self, drawn: Drawn, info: WindowRenderInfo, notes: Notes, layer: Layer | None, routed: bool
    ) -> Content:
        window, widget_class = drawn.container, layer.cls if layer else None
        control = window.content
        kind = combined_kind(widget_class, type(window), type(control))
        focus: tuple[int, ...] | None = () if window is self._focused else None
        if type(control).__name__ == "DummyControl":
            return Content(kind, NO_FACTS)

        scroll, line_count = None, info.ui_content.line_count
        if info.window_height < line_count < _ENDLESS:
            scroll = Scroll("vertical", info.vertical_scroll, info.window_height, line_count)
        form: Kind | None
        children: tuple[Child, ...] = ()
        if "prompt_toolkit.BufferControl" in kind.ancestry:
            form, facts = self._field(drawn, notes, kind, scroll)
            if (preview := fields.preview_of(drawn, self._recording)) is not None:
                children, _ = items.children_of(preview, drawn, info, notes, routed=False)
        elif (listing := self._listing(drawn, info, notes, focus is not None)) is not None:
            children, index = items.children_of(listing, drawn, info, notes, routed=routed)
            label = listing.facts.label or self.captions.get(notes.caption)
            runs = None
            if listing.facts.checked is not None:  # a Checkbox, which may have a face of its own
                runs, face = window_runs(drawn), _face(drawn)
                if len(drawn.lines or ()) == line_count:
                    label = label if _squeezed(label or "") in _squeezed(face) else face
            facts = listing.facts._replace(label=label, drawn=runs, scroll=scroll)
            kind = combined_kind(widget_class, type(window), type(control), listing.kind)
            if focus is not None or listing.focused:
                focus = () if index is None else (index,)
            return Content(kind, facts, children, focus, listing.focused)
        elif layer is not None and "prompt_toolkit.Button" in kind.ancestry:
            form, facts = None, self._button(drawn, layer.pin.widget(), focus is not None)
        else:
            shown = len(drawn.lines or ())
            if scroll is None and 0 < shown < line_count < _ENDLESS:  # wraps have used up the rows
                scroll = Scroll("vertical", info.vertical_scroll, shown, line_count)
            form, facts = self._text(drawn, notes, kind, scroll)
            if facts.omits != (line_count >= _ENDLESS and bool(facts.text)):
                facts = facts._replace(omits=not facts.omits)
            if facts.text and (listing := hotspots.listing(drawn, info.vertical_scroll)):
                children, _ = items.children_of(listing, drawn, info, notes, routed=routed)
        if way := self._ways.get(window):
            facts = facts._replace(recipes=(focus_recipe(way), *facts.recipes))
        if form is not None:
            kind = combined_kind(widget_class, type(window), type(control), form)
        return Content(kind, facts, children, focus)

    def _field(
        self, drawn: Drawn, notes: Notes, kind: Kind, scroll: Scroll | None
    ) -> tuple[Kind | None, Facts]:
        of_buffer = existing_notes(id(drawn.container.content.buffer))
        if of_buffer is not None and of_buffer.is_stand_in:
            question = plain(drawn.prefix or ())
            return (_QUESTION, Facts(text=question)) if question.strip() else (_BLANK, NO_FACTS)
        return None, fields.facts_of(
            drawn,
            notes,
            self._recording,
            self._keymap,
            caption=self.captions.get(notes.caption),
            scroll=scroll,
            searches="prompt_toolkit.SearchBufferControl" in kind.ancestry,
        )

    def _listing(
        self, drawn: Drawn, info: WindowRenderInfo, notes: Notes, focused: bool
    ) -> Listing | None:
        lister = self._recording.listers.get(id(drawn.container.content)) or notes.lister
        if lister is None:
            return None
        shown = range(info.vertical_scroll, info.vertical_scroll + len(drawn.lines or ()))
        window, count, lines = drawn.container, info.ui_content.line_count, drawn.lines or ()
        return lister(
            WindowState(shown, count, focused, self._keymap, lines, window, self._ways.get(window))
        )

    def _button(self, drawn: Drawn, button: object, focused: bool) -> Facts:
        label, face = getattr(button, "text", None), _face(drawn)
        left, right = (getattr(button, f"{side}_symbol", "") for side in ("left", "right"))
        stock, shown = _squeezed(f"{left}{label}{right}"), _squeezed(face)
        # A button is one row high, so it draws only the first line of its text.
        is_stock = isinstance(label, str) and (shown in stock if "\n" in label else shown == stock)
        presses, keymap, window = [], self._keymap, drawn.container
        if (focused or window in self._ways) and getattr(button, "handler", None) is not None:
            reaches = keymap.reaches if focused else partial(keymap.will_reach, window)
            presses = [key for key in ("Enter", "Space") if reaches(key, _PRESS)]
        return Facts(
            label=label if is_stock else face,
            drawn=window_runs(drawn),
            focusable=bool(drawn.container.content.is_focusable()),
            disabled=False,
            recipes=(Recipe("activate", (presses[0],)),) if presses else (),
        )

    def _text(
        self, drawn: Drawn, notes: Notes, kind: Kind, scroll: Scroll | None
    ) -> tuple[Kind | None, Facts]:
        window, lines = drawn.container, drawn.lines or []
        text = plain(lines[0]) if len(lines) == 1 else "\n".join(map(plain, lines))
        if notes.is_caption:
            self.captions[notes], self.caption_windows[notes] = text, drawn

        # Toolbars and errors have no class of their own, only the styles that themes rely on.
        form = None
        if lines and lines[0] and "class:validation-toolbar" in lines[0][0][0]:
            form = _VALIDATION
        elif isinstance(style := getattr(window, "style", None), str) and _is_toolbar_style(style):
            form = _TOOLBAR
        if (form or "Completion" in kind.name) and self._quotes_secret(text):
            text = ""
        runs = window_runs(drawn, text if len(lines) == 1 else None) if text else None

        focusable = bool(window.content.is_focusable())
        is_list = bool(text) and not _LISTS.isdisjoint(kind.ancestry)
        if notes.last is not None and scroll is None:
            last = notes.last.facts
            if not last.recipes and (last.text, last.drawn, last.focusable, last.scroll) == (
                text,
                runs,
                focusable,
                None,
            ):
                return form, last
        return form, Facts(
            text=text, drawn=runs, focusable=focusable, scroll=scroll, opaque=is_list
        )

    def _quotes_secret(self, text: str) -> bool:
        secret = fields.focused_secret(self._recording, self._app) or ""
        return len(secret) >= _SHORTEST_SECRET and bool(passwords.runs_of(secret, text))


def _face(drawn: Drawn) -> str:
    return "\n".join(map(plain, drawn.lines or ()))


def _squeezed(text: str) -> str:
    return "".join(text.split())


@lru_cache(maxsize=256)
def _is_toolbar_style(style: str) -> bool:
    return any(name.startswith("class:") and name.endswith("toolbar") for name in style.split())
