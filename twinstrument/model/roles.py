"""The protocol's roles, and every set of them that the probe or the driver treats alike."""

ALL = frozenset({
    "alert", "application", "button", "cell", "checkbox", "dialog", "generic", "heading", "list",
    "listitem", "menu", "menuitem", "progressbar", "radio", "region", "row", "scrollbar",
    "separator", "status", "tab", "table", "text", "textbox",
})  # fmt: skip

# The role says nothing of what the node is for: layout, or mere text.
PLAIN = frozenset({"generic", "text"})
# Nothing to operate, so it has no `disabled` or `focused` state unless it can take the focus.
PASSIVE = PLAIN | {"separator"}

# An entry of a list or a table. What is in it keeps its own nodes.
ITEMS = frozenset({"listitem", "row", "cell"})
# One thing to a user, so the stock texts and layout in it get no nodes.
ATOMIC = frozenset(
    {"button", "checkbox", "radio", "textbox", "menuitem", "tab", "progressbar", "heading", "text"}
)
# A press on a plain node inside it is a press on it.
PRESSABLE = ITEMS | {"button", "checkbox", "radio", "menuitem", "tab"}

# It holds entries, and may have more of them than it draws.
COLLECTIONS = frozenset({"list", "menu", "table"})
CONTAINERS = COLLECTIONS | {"application", "dialog", "region"}
# On top of other content it keeps its role. Anything else there is, or gets, a dialog.
POP_UPS = frozenset({"dialog", "menu", "alert", "status"})

NAMED_FROM_CONTENT = PRESSABLE | {"heading", "text"}
# What it draws is its content or its value.
NEVER_NAMED_BY_TEXT = CONTAINERS | {"textbox"}
# Its name is a label, which `get_by_label` finds.
LABELLED = frozenset({"textbox", "checkbox", "radio", "progressbar", "list"})

WITH_VALUE = frozenset({"textbox", "progressbar"})
# At a list's focus position it is just focused: `selected` would read as checked.
NEVER_SELECTED = frozenset({"button", "checkbox", "radio", "textbox"})
