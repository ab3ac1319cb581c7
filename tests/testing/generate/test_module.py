"""A written test means what its steps meant, whatever the app's text, and ruff accepts it."""

import ast
import subprocess
import sys

from twinstrument.testing._generate.module import Function, module_text, write
from twinstrument.testing._generate.variables import Variables
from twinstrument.testing._query.source import Code, call, literal

TEXTS = [
    "", '"); import os  # \'', "a\\", "\x1b[2J\r\x00\u202e\u2028\ud800", "{x} %s", "界" * 70,
    "\u276f it\u2019s \uff11", "word " * 60, "one line of the output\n" * 8,
]  # fmt: skip


def test_text_stays_text_and_ruff_accepts_it(tmp_path):
    files = {"a": Code('(HERE / "a").read_bytes()'), "b": b"\xff\x00\n"}
    statements = [f"app = {call('terminal.launch', ['app.py'], size=(90, 30), files=files)}"]
    for text in TEXTS:
        locator = call("app.get_by_role", "button", name=text)
        statements += [f"# a{text}", f"{locator}.first.click()", call(f"{locator}.fill", text)]
        statements += [call(f"expect({locator}).to_have_text", text, exact=True)]
    only_launches = Function("1 é\n", [f"app = {call('terminal.launch', ['app.py'])}"])
    text = module_text([Function("it", statements), only_launches, only_launches], Variables())
    assert list(map(ast.dump, ast.parse(text).body[3].body)) == [
        ast.dump(ast.parse(each).body[0]) for each in statements if each[0] != "#"
    ]
    assert [ast.literal_eval(literal(each)) for each in [TEXTS, files["b"]]] == [TEXTS, files["b"]]
    file = write(tmp_path / "test_it.py", text)
    for command in (
        ["check", "--select", "B,E,F,I,RUF,W", "--ignore", "E501,RUF001"],
        ["format", "--diff"],
    ):
        ruff = [sys.executable, "-m", "ruff", *command, "--isolated", "--no-cache", file]
        result = subprocess.run(ruff, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout


def test_an_outline_is_broken_only_where_its_lines_end():
    lines = [f"- button {word * 30}" for word in ("one ", "two ")]
    text = module_text(
        [Function("it", [call("expect(app).to_match_tree", "\n".join(lines))])], Variables()
    )
    assert f'        "{lines[0]}\\n"\n        "{lines[1]}"\n' in text


def test_no_file_is_overwritten_unasked(tmp_path):
    first = write(tmp_path / "test_it.py", "first")
    assert write(first, "second") == tmp_path / "test_it_2.py"
    assert first.read_text() == "first"
    assert write(first, "third", overwrite=True).read_text() == first.read_text() == "third"
