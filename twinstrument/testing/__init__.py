"""Test a terminal app by role and name."""

from __future__ import annotations

# pytest imports this package in every run, for the plugin, so the driver loads on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from twinstrument.conformance import run_adapter_conformance
    from twinstrument.testing._pytest.factory import TerminalFactory
    from twinstrument.testing._pytest.terminal import Terminal
    from twinstrument.testing._secrets.marking import secret
    from twinstrument.testing.app import App
    from twinstrument.testing.assertions import expect
    from twinstrument.testing.launching import launch
    from twinstrument.testing.locator import Locator
    from twinstrument.testing.output import Output

__all__ = [
    "App",
    "Locator",
    "Output",
    "Terminal",
    "TerminalFactory",
    "expect",
    "launch",
    "run_adapter_conformance",
    "secret",
]

_HOMES = {
    "App": "testing.app",
    "Locator": "testing.locator",
    "Output": "testing.output",
    "Terminal": "testing._pytest.terminal",
    "TerminalFactory": "testing._pytest.factory",
    "expect": "testing.assertions",
    "launch": "testing.launching",
    "run_adapter_conformance": "conformance",
    "secret": "testing._secrets.marking",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        try:
            return getattr(import_module(f"twinstrument.{_HOMES[name]}"), name)
        except ModuleNotFoundError as error:
            if error.name == "pyghostty":
                error.add_note("Install twinstrument with its [testing] extra.")
            raise
