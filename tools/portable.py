"""Run tests as on a system without /proc: `python -m tools.portable [PYTEST ARGUMENTS]`.

The tests run in a copy of the checkout whose source takes the platform for macOS, and looks for
/proc where there is none. So the product needs no switch for this, and the apps' side changes too.
The kernel is still Linux's. Under root, the tests run as `nobody`.
"""

import compileall
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import REPOSITORY
from tests.support.environments import new_environment, uv
from tests.support.users import ordinary_user, python_for

REWRITES = {r"\bsys\.platform\b": '"darwin"', r"""(?<=["'])/proc\b""": "/no-proc"}
GROUPS = ("test", "frameworks", "loops", "prompts")


def rewritten_copy(folder):
    shutil.copytree(REPOSITORY, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    for path in [*folder.glob("twinstrument/**/*.py"), *folder.glob("tests/**/*.py")]:
        source = path.read_text(encoding="utf-8")
        for pattern, replacement in REWRITES.items():
            source = re.sub(pattern, replacement, source)
        path.write_text(source, encoding="utf-8")
    compileall.compile_dir(folder / "twinstrument", quiet=1)
    return folder


def main(arguments):
    user = ordinary_user()
    with tempfile.TemporaryDirectory(prefix="portable-", dir="/tmp") as name:
        (folder := Path(name)).chmod(0o755)
        copy, home = rewritten_copy(folder / "checkout"), folder / "home"
        home.mkdir()
        python = new_environment(folder / "venv", python_for(user))
        packages = [*(f"--group={group}" for group in GROUPS), "--editable", f"{copy}[testing]"]
        options = ["--compile-bytecode", "--constraints", "constraints.txt"]
        uv("pip", "install", "--python", python, *options, *packages)
        if user:
            for path in (home, copy, *copy.rglob("*")):
                os.chown(path, user["user"], user["group"])
        env = {
            "PATH": os.pathsep.join([str(python.parent), os.defpath]),
            "HOME": str(home),
            "TMPDIR": str(home),
            "LANG": "C.UTF-8",
            "TWINSTRUMENT_CACHE_DIR": str(home / "cache"),
        }
        for command in (["twinstrument", "build"], ["pytest", *arguments]):
            if status := subprocess.run(command, cwd=copy, env=env, **user).returncode:
                return status
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
