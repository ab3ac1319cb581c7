"""Load twinstrument into a Python that has nothing of ours installed.

The driver puts this folder first on PYTHONPATH. Every Python that a test's command starts runs this
file, so it is written for 2.7 too, and imports nothing more until the process turns out to matter.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(_HERE)))
_APP = "TWINSTRUMENT_APP"  # "first": the next Python to start is the app. Then that one's pid
_CHILDREN = "TWINSTRUMENT_CHILDREN"
_PACKAGES = "TWINSTRUMENT_PACKAGES"  # a process that imports one of these may draw
_SETUP = "TWINSTRUMENT_SETUP"
_PREPARE = "TWINSTRUMENT_PREPARE"  # "setup" for `setup=` or `now=`, or else "warnings"
_CONTROL = "TWINSTRUMENT_CONTROL"
_TERMWRIGHT = ("TERMWRIGHT_ENDPOINT", "TERMWRIGHT_TOKEN")
_INJECTED = (_APP, _CHILDREN, _PACKAGES, _SETUP, _PREPARE, _CONTROL, "TWINSTRUMENT_DRIVER")
_INJECTED += ("TWINSTRUMENT_TERMINAL",) + _TERMWRIGHT
# Importing `importlib.util` or `importlib.machinery` would hide that an app has forgotten to.
_IMPORT_SYSTEM, _PATH_IMPORTS = "_frozen_importlib", "_frozen_importlib_external"
_VERSION = "Python " + ".".join(map(str, sys.version_info[:2]))


class _Process(object):
    """Attaches this process to the driver. Until then it is an import hook for the frameworks."""

    def __init__(self):
        self.variables = dict((name, os.environ[name]) for name in _INJECTED if name in os.environ)
        self.is_app = self.variables.get(_APP) in ("first", str(os.getpid()))
        if self.is_app:
            self.variables[_APP] = str(os.getpid())
        self.packages = self.variables[_PACKAGES].split() + ["twinstrument"]
        self.path = list(sys.path)
        self.attaching_thread = None

    def find_spec(self, name, path=None, target=None):
        if self.attaching_thread is not None:
            return self._find_for_ourselves(name) if path is None else None
        if name not in self.packages:
            return None
        import _imp

        # Another thread may be half way through a module that we need, and need this lock for it.
        is_locked = _imp.lock_held()
        try:
            if is_locked:
                _imp.release_lock()
        except RuntimeError:
            is_locked = False
        try:
            self.attach(None)
        finally:
            if is_locked:
                _imp.acquire_lock()
        loaded = sys.modules.get(name)
        return (
            sys.modules[_IMPORT_SYSTEM]._find_spec(name, None)
            if loaded is None
            else loaded.__spec__
        )

    def find_module(self, name, path=None):  # Python 2
        if name in self.packages:
            self.attach(None)

    def _find_for_ourselves(self, name):
        """Find what we import on the path as it was at start-up, never in the app's folder."""
        import _thread

        if _thread.get_ident() != self.attaching_thread:
            return None
        return (
            sys.modules[_IMPORT_SYSTEM].BuiltinImporter.find_spec(name)
            or sys.modules[_IMPORT_SYSTEM].FrozenImporter.find_spec(name)
            or sys.modules[_PATH_IMPORTS].PathFinder.find_spec(name, self.path)
        )

    def attach(self, app_folder):
        """Connect to the driver. `app_folder` is about to become `sys.path[0]`."""
        if self not in sys.meta_path or self.attaching_thread is not None:
            return
        try:
            if sys.version_info < (3, 11):
                reason = "roles need Python 3.11 or newer, and " + sys.executable + " is "
                self.tell("uninstrumented", reason + _VERSION)
                return
            import _thread

            self.attaching_thread, before = _thread.get_ident(), set(sys.modules)
            load_package()
            from twinstrument.loader.entry import injection

            injection.attach(self.variables, app_folder, before, self.step_aside)
        except Exception as error:
            self.tell("uninstrumented", "twinstrument failed with " + repr(error))
        finally:
            self.step_aside()

    def step_aside(self):
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def tell(self, topic, text):
        """Send the driver a status without our package. The open socket shows that we live."""
        import atexit
        import json
        import socket

        hello = {"type": "hello", "pid": os.getpid(), "reports": False}
        lines = [hello, {"type": "status", "topic": topic, "text": text}]
        try:
            connection = socket.socket(socket.AF_UNIX)
            atexit.register(connection.close)
            connection.connect(self.variables[_CONTROL])
            connection.sendall("".join(json.dumps(line) + "\n" for line in lines).encode())
        except EnvironmentError:
            pass

    def run_setup(self, app_folder):
        """Apply `setup=` and `now=`, or exit: an app that lacks its mocks must not run."""
        try:
            if sys.version_info < (3, 8):
                raise RuntimeError("they need Python 3.8 or newer, not " + _VERSION)
            self._run_setup([] if app_folder is None else [app_folder])
            return
        except SystemExit as failure:  # the driver has been told
            reason = str(failure)
        except Exception as error:
            reason = "setup= and now= cannot be applied: " + str(error)
            self.tell("setup", reason)
        sys.stderr.write(reason + "\n")
        os._exit(1)

    def _run_setup(self, folders):
        before = set(sys.modules)
        load_package()
        from twinstrument.channel import control
        from twinstrument.channel import setup as launch_setup
        from twinstrument.loader.entry.shadowing import forget_shadowed
        from twinstrument.loader.entry.submodules import HiddenImports

        if control.channel is None:
            control.connect(self.variables[_CONTROL], reports=False)
        launch_setup.take_settings(self.variables[_SETUP])
        with HiddenImports():
            launch_setup.set_now()
        for folder in folders:
            forget_shadowed(before, folder)
        sys.path[:0] = folders
        launch_setup.run_setup()
        for folder in folders:
            if folder in sys.path:
                sys.path.remove(folder)

    def withdraw(self):
        """Leave the environment as the test gave it, for all but a Python that takes our place."""
        for name in self.variables:
            os.environ.pop(name, None)
        paths = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
        others = [path for path in paths if path != _HERE]
        if others and others != [""]:
            os.environ["PYTHONPATH"] = os.pathsep.join(others)
        if sys.version_info >= (3, 6):
            self._follow_exec()

    def _follow_exec(self):
        pid, execv, execve = os.getpid(), os.execv, os.execve

        def injecting(env):
            env = dict((os.fsdecode(name), os.fsdecode(env[name])) for name in env)
            env.update(self.variables)
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [_HERE, env.get("PYTHONPATH")]))
            return env

        def injecting_execv(path, argv):
            if not (os.getpid() == pid and _is_python(path)):
                return execv(path, argv)
            return execve(path, argv, injecting(os.environ))

        def injecting_execve(path, argv, env):
            is_followed = os.getpid() == pid and _is_python(path)
            return execve(path, argv, injecting(env) if is_followed else env)

        os.execv, os.execve = injecting_execv, injecting_execve
        if execve in os.supports_fd:
            os.supports_fd.add(injecting_execve)


def load_package():
    """Import twinstrument by its path, as the folder that holds it may hold anything else."""
    file = os.path.join(_PACKAGE, "__init__.py")
    if getattr(sys.modules.get("twinstrument"), "__file__", None) != file:
        spec = sys.modules[_PATH_IMPORTS].spec_from_file_location("twinstrument", file)
        sys.modules["twinstrument"] = sys.modules[_IMPORT_SYSTEM].module_from_spec(spec)
        spec.loader.exec_module(sys.modules["twinstrument"])


def _app_folder():
    """Return the folder that the interpreter is about to put first on the import path."""
    script = getattr(sys, "argv", [""])[0]
    if script in ("", "-", "-c", "-m"):
        folder = os.getcwd()
    elif os.path.isdir(script) or script.endswith((".pyz", ".zip")):
        return os.path.abspath(script)
    else:
        folder = os.path.dirname(os.path.realpath(script))
    return None if getattr(sys.flags, "safe_path", False) else folder


def start(run_the_displaced_one=lambda: None):
    """Attach now if this process is the app, or else when it imports a framework.

    A fork of a template process calls this too, when it has become the app.
    """
    process = _Process()
    sys.meta_path.insert(0, process)
    try:
        run_the_displaced_one()
    finally:
        prepares = process.variables.get(_PREPARE)
        warns = prepares == "warnings" and sys.version_info >= (3, 11)
        if process.is_app or prepares == "setup" or warns or _is_a_worker():
            process.attach(_app_folder())
        if prepares == "setup":
            process.run_setup(_app_folder())
        if _CHILDREN in process.variables:
            os.environ.update(process.variables)
        else:
            process.withdraw()


def _is_a_worker():
    """Tell whether `multiprocessing` has started this Python, to run a part of the app."""
    starts = ("from multiprocessing.spawn import", "from multiprocessing.forkserver import")
    return any(start in word for word in getattr(sys, "orig_argv", ()) for start in starts)


def _is_python(program):
    """Tell whether it is an interpreter, or a script whose opening lines name one."""
    if isinstance(program, int):
        return False
    if os.path.basename(os.fsdecode(program)).lower().startswith(("python", "pypy")):
        return True
    try:
        with open(program, "rb") as file:
            first, second = file.readline(1024), file.readline(1024)
    except EnvironmentError:
        return False
    line = second if second.startswith(b"'''exec") else first  # as pip writes a long path
    return first.startswith(b"#!") and b"python" in line


def _run_the_displaced_one():
    """Import the `sitecustomize` that ours hides. Without one, `site` gets its ImportError."""
    # Python 2 empties a module that nothing refers to.
    _Process.module = sys.modules.pop("sitecustomize")
    import sitecustomize  # noqa: F401


sys.path[:] = [path for path in sys.path if path != _HERE]
sys.path_importer_cache.pop(_HERE, None)
if __name__ == "sitecustomize":
    if all(name in os.environ for name in (_PACKAGES, _CONTROL) + _TERMWRIGHT):
        start(_run_the_displaced_one)
    else:
        _run_the_displaced_one()
