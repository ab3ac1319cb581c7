"""Turn a few lines of a test into a program that has the scripted probe at hand."""

import sys
from pathlib import Path
from textwrap import dedent

HERE = Path(__file__).parent


def program(source):
    head = f"import sys; sys.path.insert(0, {str(HERE)!r}); from scripted_probe import *\n"
    return [sys.executable, "-S", "-c", head + dedent(source)]
