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

_OURS = "twinstrument"
_OTHER_THREADS = ""

_imports: "dict[str, set[str]]" = {}  # what each module imported as it was loaded
_only_ours: "set[str]" = set()  # the modules that the app has yet to import
_hidden: "dict[str, ModuleType]" = {}


class HiddenImports:
    """A context whose imports are ours, and not the app's."""

    thread: "int | None" = None  # the one that is inside

    def __enter__(self) -> None:
        self._before, self._import = set(sys.modules), builtins.__import__
        builtins.__import__ = self._recording_import  # type: ignore[assignment]
        HiddenImports.thread = _thread.get_ident()

    def __exit__(self, *_: object) -> None:
        HiddenImports.thread = None
        if builtins.__import__ == self._recording_import:
            builtins.__import__ = self._import
        new = {name for name in sys.modules.keys() - self._before if not name.startswith(_OURS)}
        # Where we did not see who imported a module, it may have been for the app.
        known = set().union(*(_imports.get(name, ()) for name in (_OURS, *new)))
        _only_ours.update(new)
        for name in list(new):
            spec = vars(sys.modules[name]).get("__spec__") if _is_module(name) else None
            if spec is not None and spec.name == name:
                spec._initializing = _ImportListener(name)
            elif "." in name and _is_standard(name):  # an alias, such as `typing.io`
                new.discard(name)
                _only_ours.discard(name)
            else:
                known.discard(name)
        for name in (new - known) | _imports.pop(_OTHER_THREADS, set()):
            _reveal(name)
        for name in new & _only_ours:
            _hide(name)

    def _recording_import(
        self,
        name: str,
        globals: "Any" = None,
        locals: "Any" = None,
        fromlist: "Any" = (),
        level: int = 0,
    ) -> "ModuleType":
        module = self._import(name, globals, locals, fromlist, level)
        if not name.startswith(_OURS):
            is_inside = _thread.get_ident() == HiddenImports.thread
            importer = _importer(sys._getframe(1)) if is_inside else _OTHER_THREADS
            imported = _imports.setdefault(importer, set())
            imported.add(name := getattr(module, "__name__", name) if fromlist else name)
            if fromlist and "__path__" in getattr(module, "__dict__", ()):
                imported.update([f"{name}.{each}" for each in fromlist])
            while name := name.rpartition(".")[0]:
                imported.add(name)
        return module


class _ImportListener:
    """Hears each import of a loaded module, as Python asks its spec whether it is still loading."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __bool__(self) -> bool:
        if self._name in _only_ours and not _is_for_us(sys._getframe().f_back):
            _reveal(self._name)
        return False


def _importer(frame: "FrameType") -> str:
    """Return the name of the module that is being loaded, in or above this frame."""
    while frame.f_code.co_name != "<module>" and frame.f_back is not None:
        if str(frame.f_globals.get("__name__")).startswith(_OURS):
            break
        frame = frame.f_back
    name = str(frame.f_globals.get("__name__"))
    return _OURS if name.startswith(_OURS) else name


def _is_for_us(frame: "FrameType | None") -> bool:
    """Tell whether the frame is ours, or in a module that only we can be using."""
    name = "" if frame is None else str(frame.f_globals.get("__name__"))
    is_inside = _thread.get_ident() == HiddenImports.thread
    return is_inside or name.startswith(_OURS) or name in _only_ours


def _is_module(name: str) -> bool:
    """Tell whether it is a plain module. Another kind may be lazy, and must not be woken."""
    return type(sys.modules.get(name)) is type(sys)


def _is_standard(name: str) -> bool:
    return name.partition(".")[0] in getattr(sys, "stdlib_module_names", ())


def _hide(name: str) -> None:
    parent, _, attribute = name.rpartition(".")
    if not (_is_standard(name) and _is_module(parent)) or name in _reached_from(parent):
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
    if variables.get(attribute) is sys.modules[name] and not has_own_hook:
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
