"""On random layouts, a word is visible exactly when the framework's own screen has it."""

from textwrap import dedent

import pytest

from tests.support.oracles import in_patched_process

JUDGE = """
import itertools, random
from twinstrument.testing._tree.drawn import text_visible
from twinstrument.testing._tree.texts import own_text

answers = {True: 0, False: 0, None: 0}
numbers = itertools.count(1000)

def words(chance):
    gaps = [" ", " ", " 漢 ", "\\n"]
    return "".join(f"w{next(numbers)}z{chance.choice(gaps)}" for _ in range(chance.randint(1, 6)))

def judge(seed, tree, screen):
    for node in tree.nodes:
        own = own_text(node)
        for word in (each for each in own.split() if each[0] == "w"):
            answer = text_visible(node, word, own)
            answers[answer] += 1
            if word in screen:
                assert answer is True, f"seed {seed}: {word} is drawn, and {answer} is said"
            elif answer:  # only a word that is wrapped in its middle
                rect = node.visible_rect
                assert rect.height > 1 and word[0] in screen, f"seed {seed}: {word} is not drawn"
                assert rect.width < 12 or WRAPS_WORDS, f"seed {seed}: {word} is not drawn"
"""

SCENES = {
    "urwid": """
        import urwid
        from twinstrument.probes.urwid.frames import frame_of
        from twinstrument.publishing import snapshot_of
        from twinstrument.testing._tree.tree import Tree
        urwid.set_encoding("utf-8")
        WRAPS_WORDS = False

        def row(chance):
            wrap = chance.choice(["space", "clip", "ellipsis"])
            options = {"wrap": wrap, "align": chance.choice(["left", "center", "right"])}
            kind = chance.choice([urwid.Text, urwid.SelectableIcon, urwid.Button])
            widget = kind(words(chance), **options)
            if kind is urwid.Text and chance.random() < 0.5:
                return urwid.Padding(widget, chance.choice(["left", "right"]), "clip")
            if chance.random() < 0.3:
                return urwid.LineBox(widget, f"w{next(numbers)}z")
            return urwid.Columns([widget]) if chance.random() < 0.5 else widget

        for seed in range(60):
            chance = random.Random(seed)
            root, size = urwid.ListBox([row(chance) for _ in range(6)]), (chance.randint(16, 24), 5)
            for _ in range(3):
                canvas = root.render(size, True)
                screen = b"\\n".join(canvas.text).decode()
                judge(seed, Tree(snapshot_of(frame_of(canvas, size))), screen)
                root.keypress(size, chance.choice(["down", "page down"]))
    """,
    "prompt_toolkit": """
        from prompt_toolkit import Application
        from prompt_toolkit.layout import HSplit, Layout, ScrollablePane, WindowAlign
        from prompt_toolkit.widgets import Button, Frame, Label, RadioList, TextArea
        from twinstrument.certify.oracles.prompt_toolkit.stage import perform
        from twinstrument.model.ir import Rect
        WRAPS_WORDS = True

        def row(chance):
            wraps, align = chance.random() < 0.5, chance.choice(list(WindowAlign))
            widget = chance.choice([
                lambda: Label(words(chance), wrap_lines=wraps, align=align),
                lambda: TextArea(words(chance), read_only=True, wrap_lines=wraps, height=2),
                lambda: RadioList([(n, words(chance).strip()) for n in range(2)]),
                lambda: Button(words(chance).replace("\\n", " "), width=14),
            ])()
            return Frame(widget, f"w{next(numbers)}z") if chance.random() < 0.3 else widget

        def script(stage):
            for _ in range(3):
                rows = (stage.painted_in(Rect(y, 0, stage.size.columns, 1)) for y in range(6))
                judge(seed, stage.tree, "\\n".join(rows))
                stage.app.layout.focus_next()
                stage.redraw()

        for seed in range(20):
            chance = random.Random(seed)
            pane = ScrollablePane(HSplit([*(row(chance) for _ in range(5)), Button("end")]))
            perform(lambda: Application(Layout(pane), full_screen=True), script, (20, 6))
    """,
}


@pytest.mark.needs("prompt_toolkit>=3.0.36")  # for the options of Label
@pytest.mark.parametrize("framework", SCENES)
def test_a_word_is_visible_when_it_is_drawn(framework):
    enough = "assert min(answers[True], answers[False]) > 100 and answers[None] > 5, answers"
    assert in_patched_process(framework, JUDGE + dedent(SCENES[framework]) + enough) is None
