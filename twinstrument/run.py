"""Run an app as Python would, instrumented if a driver launched it."""

# A dormant launch may cost 15 ms, so this imports only what `python -m` has already loaded.
import builtins
import os
import runpy
import sys
from importlib.machinery import BuiltinImporter, PathFinder, SourceFileLoader, SourcelessFileLoader
from types import ModuleType, TracebackType

from twinstrument.errors import UserError

USAGE = """\
usage: python -m twinstrument.run [--framework NAME] (SCRIPT | -m MODULE | CONSOLE-SCRIPT) [ARGS...]

Run an app as Python would. Under a driver, publish its semantic tree.

  --framework NAME  instrument only this framework (may be repeated)"""


class Program:
    """A script to execute, or a module for runpy, with what Python would set up for it."""

    def __init__(self, argv0: str, folder: str | None, module: str | None = None) -> None:
        self.argv0 = argv0
        self.folder = folder  # sys.path[0]
        self.module = module


def main() -> None:
    # `python -m` put the working directory first. We must not import from there.
    if not sys.flags.safe_path:
        del sys.path[0]
    try:
        frameworks, command = _parse(sys.argv[1:])
        app, arguments = locate(command)
    except UserError as refusal:
        print(f"twinstrument.run: {refusal}", file=sys.stderr)
        sys.exit(2)
    if sys.orig_argv[-len(sys.argv) :][:1] == ["twinstrument.run"]:
        sys.orig_argv[-len(sys.argv) - 1 :] = command
    sys.argv[:] = [app.argv0, *arguments]
    if os.environ.get("TERMWRIGHT_ENDPOINT") and os.environ.get("TERMWRIGHT_TOKEN"):
        _instrument(frameworks, app.folder)
    if app.folder is not None:
        sys.path.insert(0, app.folder)
    try:
        execute(app)
    except SystemExit:
        raise
    except BaseException as error:
        _hide_launcher_from_traceback(error)
        raise


def _parse(arguments: list[str]) -> tuple[list[str], list[str]]:
    frameworks = []
    while arguments and arguments[0].startswith("-") and not arguments[0].startswith("-m"):
        option, equals, value = arguments.pop(0).partition("=")
        if option == "--":
            break
        if option in ("-h", "--help"):
            print(USAGE)
            sys.exit(0)
        if option != "--framework":
            raise UserError(f"unknown option {option!r}; Python's options go before -m\n{USAGE}")
        if not (equals or arguments):
            raise UserError("--framework needs a name")
        from twinstrument.catalog.distributions import distribution_named

        frameworks.append(distribution_named(value if equals else arguments.pop(0)).name)
    if arguments in ([], ["-m"]):
        raise UserError(f"name the app to run\n{USAGE}")
    return frameworks, arguments


def locate(command: list[str]) -> tuple[Program, list[str]]:
    name, *arguments = command
    safe = sys.flags.safe_path
    if name.startswith("-m"):
        module = name[2:] or arguments.pop(0)
        return Program("-m", None if safe else os.getcwd(), module), arguments
    if os.path.exists(name) and PathFinder.find_spec("__main__", [_absolute(name)]):
        return Program(name, _absolute(name), "__main__"), arguments  # a folder or a zip file
    if not os.path.exists(name) or os.path.isdir(name):
        from twinstrument.console_scripts import find_console_script

        name = find_console_script(name)
    if not os.access(name, os.R_OK):
        raise UserError(f"no permission to read {name!r}")
    return Program(name, None if safe else os.path.dirname(os.path.realpath(name))), arguments


def _absolute(path: str) -> str:
    """As the interpreter does it: without resolving `..` or links."""
    return os.getcwd() if path == "." else os.path.join(os.getcwd(), path)


def _instrument(frameworks: list[str], app_folder: str | None) -> None:
    if os.name != "posix":
        print("twinstrument: Windows is not supported; the app runs untouched", file=sys.stderr)
    before = set(sys.modules)
    from twinstrument.loader.entry.own_code import loading_ourselves

    with loading_ourselves(has_deadline=True):
        from twinstrument.loader.entry.shadowing import forget_shadowed
        from twinstrument.loader.entry.startup import start

    start(frameworks, app_folder)
    if app_folder is not None:
        forget_shadowed(before, app_folder)


def execute(app: Program) -> None:
    module = sys.modules["__main__"] = ModuleType("__main__")
    if sys.version_info < (3, 14):
        module.__annotations__ = {}
    vars(module).update(__loader__=BuiltinImporter, __builtins__=builtins)
    if app.module is not None:
        # What the interpreter itself calls for -m, so messages and tracebacks are its own.
        runpy._run_module_as_main(app.module, app.module != "__main__")  # type: ignore[attr-defined]
        return
    path = _absolute(app.argv0)
    loader: SourceFileLoader | SourcelessFileLoader
    if path.endswith(".pyc"):
        loader = SourcelessFileLoader("__main__", path)
        code = loader.get_code("__main__")
    else:
        loader = SourceFileLoader("__main__", path)
        code = compile(loader.get_data(path), path, "exec", dont_inherit=True)
    vars(module).update(__loader__=loader, __file__=path, __cached__=None)
    assert code is not None
    exec(code, vars(module))


def _hide_launcher_from_traceback(crash: BaseException) -> None:
    """Leave the reporting and the exit status to the interpreter, but start at the app's frame."""
    app_hook = sys.excepthook
    frames = crash.__traceback__
    while frames is not None and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next

    def report(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        sys.excepthook = app_hook
        sys.last_traceback = frames
        app_hook(kind, error.with_traceback(frames), frames)

    sys.excepthook = report


if __name__ == "__main__":
    main()
