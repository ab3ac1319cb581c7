"""Hide the standard library's submodules that only we have imported.

`import urllib.parse` makes `parse` an attribute of `urllib`, for the whole process. An app that
forgets that import crashes, so it has to crash under test too. We therefore take such attributes
away, and put each back when the app imports the submodule, or a module that imports it.

This is loaded before all else, so it imports only what every Python has loaded. 3.8 runs it too.
"""

import _thread
import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, ModuleType
    from typing import Any

_OURS, _APP = "twinstrument", "the app"  # as importers

_imports: "dict[str, set[str]]" = {}  # what each module imported as it was loaded
_only_ours: "set[str]" = set()  # the modules that the app has yet to import
_hidden: "dict[str, ModuleType]" = {}


class HiddenImports:
    """A context whose imports are ours, and not the app's."""

    thread: "int | None" = None  # the one that is inside

    def __enter__(self) -> None:
        self._before, self._system = set(sys.modules), vars(sys.modules["_frozen_importlib"])
        # What an import statement calls, and what `importlib.import_module` does.
        self._statement, self._function = builtins.__import__, self._system["_gcd_import"]
        vars(builtins)["__import__"] = self._on_statement
        self._system["_gcd_import"] = self._on_function
        HiddenImports.thread = _thread.get_ident()

    def __exit__(self, *_: object) -> None:
        HiddenImports.thread, self._system["_gcd_import"] = None, self._function
        if builtins.__import__ == self._on_statement:
            builtins.__import__ = self._statement
        new = {name for name in sys.modules.keys() - self._before if not name.startswith(_OURS)}
        _only_ours.update(new)
        seen = set().union(*(_imports.get(name, ()) for name in (_OURS, *new)))
        for name in new:
            if not (_listen_for(name) and name in seen):
                # It counts as a part of its package. Without one, it may have been for the app.
                _imports.setdefault(name.rpartition(".")[0] or _APP, set()).add(name)
        for name in _imports.pop(_APP, ()):
            _reveal(name)
        for name in new & _only_ours:
            _hide(name)

    def _on_statement(
        self,
        name: str,
        globals: "Any" = None,
        locals: "Any" = None,
        fromlist: "Any" = (),
        level: int = 0,
    ) -> "ModuleType":
        module = self._statement(name, globals, locals, fromlist, level)
        if not name.startswith(_OURS):
            _record(getattr(module, "__name__", name) if fromlist else name, fromlist or ())
        return module

    def _on_function(self, name: str, package: "str | None" = None, level: int = 0) -> "Any":
        module = self._function(name, package, level)
        _record(getattr(module, "__name__", name), ())
        return module


def _record(name: str, members: "Any") -> None:
    is_inside = _thread.get_ident() == HiddenImports.thread
    imported = _imports.setdefault(_importer(sys._getframe(2)) if is_inside else _APP, set())
    for member in members:
        if f"{name}.{member}" in sys.modules:
            imported.add(f"{name}.{member}")
    while name:
        imported.add(name)
        name = name.rpartition(".")[0]


def _listen_for(name: str) -> bool:
    """Have the app's imports of a module reveal it. That fails for an alias or a stand-in."""
    if not issubclass(type(module := sys.modules.get(name)), type(sys)):
        return False
    spec = object.__getattribute__(module, "__dict__").get("__spec__")  # a lazy one sleeps on
    if spec is None or spec.name != name:
        return False
    spec._initializing = _ImportListener(spec)
    return True


class _ImportListener:
    """Hears each import of a loaded module, as Python asks its spec whether it is still loading."""

    def __init__(self, spec: "Any") -> None:
        self._spec = spec

    def __bool__(self) -> bool:
        if self._spec.name not in _only_ours:  # the app has it by now, so there is no more to hear
            self._spec._initializing = False
        elif not _is_for_us(sys._getframe().f_back):
            _reveal(self._spec.name)
        return False


def _importer(frame: "FrameType") -> str:
    """Return the name of the module that is being loaded, in or above this frame."""
    while frame.f_code.co_name != "<module>" and frame.f_back is not None:
        is_recorder = frame.f_globals is globals()  # it lies above an extension module's imports
        if str(frame.f_globals.get("__name__")).startswith(_OURS) and not is_recorder:
            break
        frame = frame.f_back
    name = str(frame.f_globals.get("__name__"))
    return _OURS if name.startswith(_OURS) else name


def _is_for_us(frame: "FrameType | None") -> bool:
    """Tell whether the frame is ours, or in a module that only we can be using."""
    name = "" if frame is None else str(frame.f_globals.get("__name__"))
    is_inside = _thread.get_ident() == HiddenImports.thread
    is_import_system = name.startswith("importlib._bootstrap")  # which acts for anyone
    return is_inside or name.startswith(_OURS) or (name in _only_ours and not is_import_system)


def _hide(name: str) -> None:
    parent, _, attribute = name.rpartition(".")
    is_standard = name.partition(".")[0] in getattr(sys, "stdlib_module_names", ())
    if not (is_standard and parent in sys.modules) or name in _reached_from(parent):
        return
    variables = vars(sys.modules[parent])

    def __getattr__(wanted: str) -> "ModuleType":
        if f"{parent}.{wanted}" in _hidden and _is_for_us(sys._getframe().f_back):
            return _hidden[f"{parent}.{wanted}"]
        try:
            raise AttributeError(f"module {parent!r} has no attribute {wanted!r}")
        except AttributeError as error:
            error.__traceback__ = None
            raise  # a bare one adds no frame, so the traceback is as without us

    has_own_hook = "__getattr__" in variables and not _has_hidden(parent)
    if variables.get(attribute, False) is sys.modules[name] and not has_own_hook:
        _hidden[name], variables["__getattr__"] = variables.pop(attribute), __getattr__


def _has_hidden(parent: str) -> bool:
    return any(name.rpartition(".")[0] == parent for name in list(_hidden))


def _reveal(name: str) -> None:
    """Count a module as imported by the app, with all that it imports."""
    for each in _reached_from(name):
        if (module := _hidden.get(each)) is not None:
            parent, _, attribute = each.rpartition(".")
            variables = getattr(sys.modules.get(parent), "__dict__", {})
            variables.setdefault(attribute, module)
            _hidden.pop(each, None)
            if not _has_hidden(parent):
                variables.pop("__getattr__", None)
        _only_ours.discard(each)


def _reached_from(name: str) -> "set[str]":
    """Return what `import name` would load, of the modules that the app has yet to import."""
    reached, waiting = set(), [name]
    while waiting:
        if (each := waiting.pop()) in _only_ours and each not in reached:
            reached.add(each)
            waiting += [each.rpartition(".")[0], *_imports.get(each, ())]
    return reached
