"""The trace page, as a user's pointer and keys meet it."""

import time
from textwrap import dedent

import pytest

from tests.support import REPOSITORY, traced_project
from tests.support.playing import frame_of, start
from twinstrument.testing import expect, launch

ORDER = REPOSITORY / "examples" / "urwid" / "order.py"
ENTRY, NODE = '#timeline [aria-selected="true"]', '#tree [aria-selected="true"]'


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    return traced_project.run(tmp_path_factory.mktemp("project"))[1]


@pytest.fixture(scope="session")
def order(tmp_path_factory):
    trace = tmp_path_factory.mktemp("order") / "order.html"
    with pytest.raises(AssertionError), launch([ORDER], trace=trace, timeout=30_000) as app:
        app.get_by_label("Customer").fill("Ada")
        app.get_by_label("Voucher").fill("spring-sale")
        app.get_by_role("button", name="Item 2", exact=True).click()
        expect(app.get_by_text("Ada pressed Item 2.")).to_be_visible()
        expect(app.get_by_role("checkbox", name="Gift wrap")).to_be_checked(timeout=0)
    return trace


def centre_of(page, row, column):
    left, top, right, bottom = page.box("#screen")
    return left + (column + 0.5) * (right - left) / 80, top + (row + 0.5) * (bottom - top) / 24


def cells_under(page, selector):
    screen, box = page.box("#screen"), page.box(selector)
    across, down = (screen[2] - screen[0]) / 80, (screen[3] - screen[1]) / 24
    top, left = (box[1] - screen[1]) / down, (box[0] - screen[0]) / across
    return tuple(map(round, (top, left, (box[2] - box[0]) / across, (box[3] - box[1]) / down)))


def test_it_opens_on_the_failure_that_ended_the_test(page, pages):
    page.open(pages["late"])
    assert (page.text("#outcome"), page.text("h1")) == ("failed", "test_shop.py::test_late")
    assert "to_be_checked()" in page.text(ENTRY)
    assert "`checked` is False" in page.text("#error")
    assert "in test_late" in page.text("#where")
    assert page.text(NODE) == 'checkbox "Gift wrap"'
    assert all(map(page.is_in_view, (ENTRY, NODE, "#where", "#error", "#screen", "#copy")))
    assert len(page.texts("#timeline .failed")) == 1
    page.click("#timeline .caught")
    assert "did not fail the test" in page.text("#verdict")
    assert (page.texts(NODE), page.texts("#copy")) == ([], [])
    page.click("#notice button", "Item 2")
    assert page.text(NODE) == 'button "Item 2"'

    for name, verdict, error in [
        ("plain", "The test failed", "Item 4 chosen"),
        ("teardown", "teardown failed", "still locked"),
        ("crash", "The test failed", "no price list"),
    ]:
        page.open(pages[name])
        assert verdict in page.text("#verdict")
        assert error in page.text("#error")
    assert "KeyError: 'price'" in page.text("#crash")
    assert 'name="Pay"' in page.text("#where")
    assert page.open(pages["caught"]).texts("#timeline .failed") == []


def test_a_click_has_its_own_frames(page, pages):
    page.open(pages["late"]).click("#timeline .action", "Item 5")
    assert "Item 5 chosen" in page.text("#cells")
    assert "called from test_shop.py" in page.text("#callers")
    page.click("#before")
    assert "Item 3 chosen" in page.text("#cells")
    assert page.text(NODE) == 'button "Item 5"'
    page.click("#timeline .action", "Item 7")
    assert page.text('#sides [aria-pressed="true"]') == "After"
    page.click("#timeline .action", "Item 5")
    page.press("]")
    assert "frame" in page.text(ENTRY)
    assert "Item 5 chosen" in page.text("#cells")
    page.press("f")
    assert page.texts("#timeline .frame") == []
    assert "Item 5" in page.text(ENTRY)


def test_apps_link_to_each_other_and_output_is_text(page, pages):
    page.browser.follow(*page.open(pages["two"]).centre("#apps a", "App 2: shell.py"))
    assert "App 1: app.py" in page.loaded(pages["two-2"]).text("#verdict")
    for kind in ("action", "assertion"):
        page.click(f"#timeline .{kind}")
        assert page.text("#output") == "<b>saved</b>"
    page.press("g")
    assert "mouse off" in page.text("#notice")


def test_a_node_and_its_cells_lead_to_each_other(page, order):
    page.open(order)
    assert page.style("#cells span", "backgroundColor", "New order") == "rgb(0, 0, 238)"
    assert "fill(•••)" in page.text("#timeline")
    page.browser.move(*page.centre("#tree li", "Express"))
    assert cells_under(page, "#marks .hovered") == (7, 1, 38, 1)
    page.browser.click(*centre_of(page, 4, 60))
    assert page.text(NODE) == 'button "Item 3"'
    assert {"rolebuttonrecognizer", 'name"Item 3"framework'} <= set(page.texts("#facts tr"))
    page.browser.move(*page.centre("#tree-title"))
    page.browser.move(*centre_of(page, 8, 60))
    page.browser.move(*page.centre("#copy"))
    page.click("#copy")
    assert page.clipboard() == 'app.get_by_role("button", name="Item 3")'


def test_it_works_by_keyboard(page, order):
    page.open(order).press("Home")
    assert "launch order.py" in page.text(ENTRY)
    assert "Choose an item" in page.text("#cells")
    for _ in range(12):
        if not page.texts("#screen:focus"):
            page.press("Tab")
    assert "Customer" in page.text(NODE)
    for key in ("ArrowDown", "ArrowRight"):  # from the selection
        page.press(key)
    assert "Voucher" in page.text(NODE)
    assert cells_under(page, "#marks .pointer") == (3, 2, 1, 1)
    assert page.texts("#grid div") == []
    page.press("g")
    assert cells_under(page, "#grid div") == (0, 0, 80, 1)
    assert page.texts("#notice") == []


def test_a_big_screen_can_be_read(page, terminal, tmp_path):
    source = """
        import logging, urwid
        def row(r): return urwid.Columns([urwid.Button(f"cell_{r}_{c}") for c in range(10)])
        logging.getLogger("shop").error("<i>stock</i> is low")
        urwid.MainLoop(urwid.Filler(urwid.Pile([row(r) for r in range(50)]))).run()
    """
    trace = tmp_path / "big.html"
    with pytest.raises(AssertionError), start(terminal, source, trace=trace, size=(200, 50)) as app:
        expect(app.get_by_role("button", name="cell_49_9")).to_be_focused(timeout=1000)

    def font():
        return float(page.style("#screen", "fontSize").removesuffix("px"))

    page.open(trace)
    assert font() >= 10
    assert all(map(page.is_in_view, ("#error", "#marks .visible", NODE, "#copy")))
    page.click("#zoom-fit")
    assert page.is_in_view("#screen")
    for panel in "123":
        page.press(panel)
    assert page.texts("#timeline, #tree, #error") == []
    assert page.is_in_view("#screen")
    assert font() >= 8
    for _ in range(4):
        page.click("#zoom-in")
    assert font() >= 16
    assert page.is_in_view("#marks .visible")
    for panel in "12":
        page.press(panel)
    page.click("#timeline .log")
    assert page.text("#record") == "ERROR shop: <i>stock</i> is low"


HOSTILE = "</script><img src=x onerror=\"console.log('run')\"> $data \\ \u202e 日本"


def test_each_locator_finds_its_node_alone_and_text_stays_text(page, terminal, tmp_path):
    source = f"""
        import urwid
        def box(title): return urwid.LineBox(urwid.Pile([urwid.Button("OK"), urwid.Edit()]), title)
        rows = [box("Left"), urwid.Text({HOSTILE!r}), urwid.Button("OK"), urwid.Divider()]
        urwid.MainLoop(urwid.Filler(urwid.Pile(rows), "top")).run()
    """
    with start(terminal, source, trace=tmp_path / "trace.html") as app:
        tree = frame_of(app).tree
    page.open(tmp_path / "trace.html").press("l")
    assert "</script><img src=x" in page.text("#cells")
    assert page.texts("img") == []
    assert len(page.texts("#tree li")) == len(tree.nodes)
    page.click("#tree li")
    for node in tree.nodes:
        locator = eval(page.text("#locator"), {"app": app})
        assert locator._query.find(tree).nodes == [node], locator
        page.press("ArrowDown")


@pytest.fixture(scope="session")
def long_trace(tmp_path_factory):
    source = """
        import urwid
        def cells(row): return [urwid.Text(f"{row * 7919 % 10007}.{c}") for c in range(8)]
        rows = [urwid.Columns(cells(row)) for row in range(2100)]
        table = urwid.ListBox(urwid.SimpleFocusListWalker(rows))
        loop = urwid.MainLoop(table)
        with loop.start():
            for row in range(2000):
                table.set_focus(row)
                table.set_focus_valign("top")
                loop.draw_screen()
    """
    trace = tmp_path_factory.mktemp("long") / "long.html"
    files, env = {"app.py": dedent(source)}, {"TWINSTRUMENT_STRICT": "0"}
    with launch(["app.py"], files=files, trace=trace, env=env) as app:
        expect(app).to_exit(0, timeout=300_000)
        started = time.process_time()
    print(
        f"{trace.stat().st_size:,} bytes, written in {time.process_time() - started:.1f} s of CPU"
    )
    return trace


def test_two_thousand_frames_of_a_scrolling_table_stay_small(page, long_trace):
    assert long_trace.stat().st_size < 10_000_000
    started = time.monotonic()
    page.open(long_trace)
    print(f"opened in {time.monotonic() - started:.2f} s")
    assert "2001 frames" in page.text("#summary")
    page.click("#show-frames")
    page.click("#timeline .frame", "frame 2000")
    page.click("#tree li", f'"{1999 * 7919 % 10007}.0"')
    assert page.text("#locator").startswith("app.get_by")
    page.click("#timeline .frame", "frame 10")
    page.click("#tree li")
    assert "too long" in page.text("#hint")
