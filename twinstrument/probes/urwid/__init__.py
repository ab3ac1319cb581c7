"""The urwid probe.

While urwid renders, `records` notes on each canvas which other canvases it was made of, and where.
After a screen has drawn a canvas, `screens` turns that record into a frame: `views` works out each
widget's members and routes once per canvas, and `objects` builds the IR from them.

Patched modules import this package while urwid itself is still being imported, so no module here
imports urwid at its top.
"""
