"""`to_match_tree`."""

from pathlib import Path

import pytest

from twinstrument.testing import expect

SOURCE = """
    rows = [
        urwid.LineBox(pile(urwid.Edit("Name", 'A "b": c'), urwid.CheckBox("All", True)), "Who"),
        button("Save"),
    ]
"""
OUTLINE = r"""- region "Who":
  - textbox "Name" [focused]: "A \"b\": c"
  - checkbox "All" [checked]
- button "Save"
- text "ready"
"""


@pytest.fixture
def app(form):
    return form(SOURCE)


def test_an_exact_outline_lists_everything(app, fails):
    assert app.tree() == OUTLINE.strip()
    expect(app).to_match_tree(OUTLINE)
    expect(app).to_match_tree(
        OUTLINE.replace('"Save"', "/^Sa/").replace('text "ready"', "text: ready")
    )
    for missing in (" [checked]", '- button "Save"\n', ' "Who"', r': "A \"b\": c"'):
        expect(app).not_to_match_tree(OUTLINE.replace(missing, ""))
    with fails('-  - checkbox "All"\n+  - checkbox "All" [checked]\n - button "Save"'):
        expect(app).to_match_tree(OUTLINE.replace(" [checked]", ""), timeout=0)


def test_a_partial_outline_keeps_order_and_nesting(app, fails):
    expect(app).to_match_tree('- checkbox [checked]\n- button "Save"', partial=True)
    expect(app).to_match_tree('- region:\n  - checkbox "All" [focused=false]', partial=True)
    for wrong in ("- button\n- checkbox", "- region:\n  - button", "- checkbox [checked=false]"):
        expect(app).not_to_match_tree(wrong, partial=True)
    with fails("nothing matches `button` at its place"):
        expect(app).to_match_tree("- region:\n  - button", partial=True, timeout=0)
    for check in (expect(app).to_match_tree, expect(app).not_to_match_tree):
        with fails("timed out"):
            check("- button [checked=false]", partial=True, timeout=0)


def test_a_file_reads_the_same_however_it_was_saved(app, tmp_path):
    saved = [
        OUTLINE.replace("\n", "\r\n").encode("utf-8-sig"),
        OUTLINE.replace("  ", "\t").replace("\n", "  \n\n").encode(),
        ("# twinstrument tree 1\n" + OUTLINE.replace("  ", "     ")).encode(),
        OUTLINE.replace("\n", "\r").encode(),
    ]
    for content in saved:
        (tmp_path / "a b é.tree").write_bytes(content)
        expect(app).to_match_tree(tmp_path / "a b é.tree")


def test_a_bad_outline_is_named_with_its_line(app, tmp_path, fails):
    bad = {
        '- region\n- buton "x"': "line 2: unknown role",
        "- button [pressed]": "unknown state",
        "- button Save": "write a node as",
        "- button /(/": "line 1: missing",
        "# twinstrument tree 2": "upgrade twinstrument",
        "menu.tree": "pass a path",
    }
    for outline, message in bad.items():
        with pytest.raises(ValueError, match=message):
            expect(app).to_match_tree(outline)
    with pytest.raises(ValueError, match="always pass"):
        expect(app).to_match_tree("", partial=True)
    (tmp_path / "wide.tree").write_text(OUTLINE, "utf-16")
    with pytest.raises(ValueError, match="not UTF-8"):
        expect(app).to_match_tree(tmp_path / "wide.tree")
    with fails("does not exist", "--terminal-update-snapshots"):
        expect(app).to_match_tree(Path("missing.tree"))
