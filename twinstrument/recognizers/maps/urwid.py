"""What urwid's widgets mean."""

from __future__ import annotations

from twinstrument.recognizers.rules import SCAFFOLDING, RoleMap, Rule

ROLES: RoleMap = {
    "urwid.AttrMap": SCAFFOLDING,
    "urwid.BigText": Rule("text"),
    "urwid.Button": Rule("button"),
    "urwid.CheckBox": Rule("checkbox"),
    "urwid.Divider": Rule("separator"),
    "urwid.Edit": Rule("textbox"),
    "urwid.LineBox": Rule("region"),
    "urwid.ListBox": Rule("list"),
    "urwid.PopUpTarget": SCAFFOLDING,
    "urwid.ProgressBar": Rule("progressbar"),
    "urwid.RadioButton": Rule("radio"),
    # The widget holds the scrolled content too, so the role goes to the bar alone.
    "urwid.ScrollBar": SCAFFOLDING,
    "urwid.ScrollBar.bar": Rule("scrollbar"),
    "urwid.Text": Rule("text"),
    "urwid.TreeWidget": Rule("listitem"),
}
