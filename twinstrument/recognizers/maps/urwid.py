"""What urwid's widgets mean."""

from __future__ import annotations

from twinstrument.model.ir import Object
from twinstrument.recognizers.rules import SCAFFOLDING, RoleMap, Rule


def _launcher(subject: Object) -> Rule | None:
    """An ActionMenu may also be the context menu of any widget, which is then no button."""
    return None if subject.facts.expanded is None else Rule("button")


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
    # From urwid 5 on.
    "urwid.ActionMenu": _launcher,
    "urwid.CollapsibleTitle": Rule("button"),
    "urwid.DropDown": Rule("button"),
    "urwid.HorizontalScrollBar": SCAFFOLDING,
    "urwid.Notifications": Rule("status"),
    "urwid.OverlayStack": SCAFFOLDING,
    "urwid.Spinner": Rule("progressbar"),
    "urwid.Table": Rule("table"),
    "urwid.Table.body": SCAFFOLDING,
    "urwid.Table.cell": Rule("cell"),
    "urwid.TableRow": Rule("row"),
    "urwid.Tabs.tab": Rule("tab"),
    "urwid._DropDownItem": Rule("menuitem"),
    "urwid._MenuList": Rule("menu"),
    "urwid._PopUpListItem": Rule("menuitem"),
    "urwid._SubmenuRow": Rule("menuitem"),
}
