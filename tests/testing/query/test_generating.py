"""Generated locators, judged by evaluating their source as a test would."""

import ast
import random

from tests.support.playing import frame_of, start
from twinstrument.testing._query.generating import LocatorGenerator
from twinstrument.testing._query.source import literal

AWKWARD = ['say "hi"', "it's \\ \u202e 日本", "icon \U000f0001", "two\nlines", "word " * 60, " "]
SOURCE = f"""
    import urwid
    def box(title): return urwid.LineBox(urwid.Pile([urwid.Button("OK"), urwid.Edit()]), title)
    rows = [box("Left"), box("Left too"), urwid.Text("Straße"), urwid.Text("STRASSE")]
    rows += [urwid.Button(name) for name in ("Twin", "Twin", "Twin", "Save", "Save as", "hunter2")]
    rows += [urwid.Columns([urwid.Text("City:"), urwid.Edit()]), urwid.Divider()]
    rows += [kind(text) for text in {AWKWARD!r} for kind in (urwid.Text, urwid.Button)]
    urwid.MainLoop(urwid.Filler(urwid.Pile(rows), "top")).run()
"""


def test_each_locator_finds_its_node_alone_as_source_and_as_a_query(terminal):
    app = start(terminal, SOURCE, size=(80, 50))
    tree = frame_of(app).tree
    generator = LocatorGenerator(tree, avoid=lambda text: "hunter2" in text)
    sources = []
    for node in tree.nodes:
        query = generator.locator(node)
        assert query.find(tree).nodes == [node], query
        assert eval(f"app.{query}", {"app": app})._query.find(tree).nodes == [node], query
        sources.append(str(query))
    assert {
        'get_by_role("button", name="Save", exact=True)',
        'get_by_role("button", name="Save as")',
        'get_by_role("button", name="Twin").first',
        'get_by_role("button", name="Twin").nth(1)',
        'get_by_role("region", name="Left too").get_by_role("button", name="OK")',
        'get_by_label("City:")',
        'get_by_text("Straße", exact=True)',
    } - set(sources) == set()
    assert all(source.isprintable() and "hunter2" not in source for source in sources)


def test_a_literal_reads_back_as_its_text():
    chosen = random.Random(1)
    alphabet = "a\"'\\\n\r\t\0\x1b\x7f\x9b\u200d\u2028\u202e\ud800日😀\U000f0001{}"
    for _ in range(500):
        text = "".join(chosen.choices(alphabet, k=chosen.randrange(8)))
        source = literal(text)
        assert source.isprintable()
        assert ast.literal_eval(source) == text
