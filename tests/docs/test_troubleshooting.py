"""The troubleshooting page quotes only messages that twinstrument has."""

import ast
import re

from tests.support import REPOSITORY


def test_each_message_is_in_the_source():
    files = REPOSITORY.glob("twinstrument/**/*.py")
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    strings = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    page = (REPOSITORY / "docs/how-to/troubleshooting.md").read_text(encoding="utf-8")
    messages = re.findall(r"(?m)^### `(.*)`$", page)
    assert len(messages) == page.count("\n### ") > 0
    parts = [part.strip() for message in messages for part in message.split("…")]
    assert [part for part in parts if part not in strings] == []
