"""What waiting for work has cost a test, for the runner's summary."""

from __future__ import annotations

from collections import defaultdict


class WaitingCosts:
    """One for each test. Each piece of work is named with its app."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self.let_go: dict[str, str] = {}  # what a bound kept from being waited for, and why
