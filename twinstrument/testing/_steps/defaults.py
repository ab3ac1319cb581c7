"""Settings of a whole test run. The plugin sets them."""

timeout: float = 5000
"""Milliseconds, for a step that belongs to no app."""
