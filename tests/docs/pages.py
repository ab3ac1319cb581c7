"""The manual's pages, and how their examples are run.

A `python` or `toml` block that starts with `# file: NAME` is saved as that file, and any other
`python` block is a test. In a `console` block, the lines after a command must be in its output,
and the command has to succeed unless they say "1 failed".
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import REPOSITORY, clean_environment

INDEX = REPOSITORY / "docs/README.md"
PAGES = {
    "index" if page == INDEX else page.name: page
    for page in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")]
}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def run(command, folder, status=0):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = clean_environment(PATH=path)
    done = subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def save_file(text, folder):
    if file := re.match(r"# file: (\S+)", text):
        (folder / file[1]).parent.mkdir(parents=True, exist_ok=True)
        (folder / file[1]).write_text(text)
    return bool(file)


def run_console(text, folder):
    for command, *expected in map(str.splitlines, re.split(r"(?m)^\$ ", text)[1:]):
        output = run(command, folder, status=int("1 failed" in expected))
        assert [line for line in expected if line not in output] == [], output
