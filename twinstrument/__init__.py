"""Test unmodified urwid and prompt_toolkit apps by role and name."""

__version__ = "0.1.0"
