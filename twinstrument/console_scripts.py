"""Find the file that an installer wrote for a console script."""

import os
import sys

from twinstrument.errors import UserError


def find_console_script(name: str) -> str:
    """The script of that name in this Python's environment, or a UserError that says why not."""
    if os.path.basename(name) == name:
        beside_python = os.path.join(os.path.dirname(sys.executable), name)
        script = beside_python if os.path.isfile(beside_python) else installed_elsewhere(name)
        if script is not None:
            return _require_python(script)
    if os.path.isdir(name):
        raise UserError(f"{name!r} is a folder with no __main__.py")
    if os.path.basename(name) != name or name.endswith(".py"):
        raise UserError(f"cannot open {os.path.abspath(name)!r}: no such file")
    raise UserError(
        f"{name!r} is neither a file nor a console script installed for {sys.executable}; "
        "install the app and twinstrument in one environment, or name a module with -m"
    )


def installed_elsewhere(name: str) -> str | None:
    """As with `pip install --user`, or a system Python: the app's own record tells where."""
    import importlib_metadata

    for entry in importlib_metadata.entry_points(group="console_scripts", name=name):
        for file in (entry.dist and entry.dist.files) or ():
            path = os.path.normpath(str(file.locate()))
            if file.name == name and os.path.isfile(path):
                return path
        import shutil

        return shutil.which(name)
    return None


def _require_python(script: str) -> str:
    with open(script, "rb") as file:
        opening = file.read(1024)
    # For a long interpreter path, or one with spaces, installers write a shell and Python hybrid.
    if not (opening.startswith(b"#!") and b"python" in opening):
        raise UserError(f"{script!r} is not a Python script; name the app's own script instead")
    return script
