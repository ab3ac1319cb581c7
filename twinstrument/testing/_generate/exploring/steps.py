"""One line of a test: to run, and to write."""

from __future__ import annotations

from typing import NamedTuple

from twinstrument.testing._actions import clicks, filling
from twinstrument.testing._generate.writing.source import call
from twinstrument.testing._query.queries import Query
from twinstrument.testing.app import App
from twinstrument.testing.locator import Locator


class Statement(NamedTuple):
    query: Query | None
    method: str
    arguments: tuple[object, ...] = ()
    force: bool = False

    def __str__(self) -> str:
        subject = "app" if self.query is None else f"app.{self.query}"
        return call(f"{subject}.{self.method}", *self.arguments, **self._keywords)

    def run(self, app: App) -> None:
        """Do just what the written line does."""
        subject = app if self.query is None else Locator(app._driver, self.query)
        getattr(subject, self.method)(*self.arguments, **self._keywords)

    def attempt(self, app: App) -> None:
        """Like `run`, but faster: a refused value is not waited for, and few keys go singly."""
        if self.query is None or self.method not in ("click", "fill"):
            return self.run(app)
        with app._driver.step("action", str(self), None, self.query) as step:
            step.retries = False
            if self.method == "click":
                return clicks.click(step, self.query)
            filling.fill(step, self.query, str(self.arguments[0]), singly=2)
        return None

    @property
    def _keywords(self) -> dict[str, bool]:
        return {"force": True} if self.force else {}
