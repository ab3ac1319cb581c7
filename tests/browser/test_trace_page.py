"""The trace page, in headless Chromium."""

import shutil
import time

import pytest
from playwright.sync_api import expect as on_page
from playwright.sync_api import sync_playwright

from tests.support import REPOSITORY
from tests.support.counters import counter_source
from tests.support.playing import frame_of, start
from twinstrument.testing import expect

ORDER = REPOSITORY / "examples" / "urwid" / "order.py"


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    assert chromium, "install Chromium, as with `apt-get install chromium`"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a trace. The page may make no request and raise no error."""
    context = browser.new_context(viewport={"width": 1400, "height": 760})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page, incidents = context.new_page(), []
    page.on("request", lambda request: request.is_navigation_request() or incidents.append(request))
    page.on("console", incidents.append)
    page.on("pageerror", incidents.append)

    def visit(path):
        page.goto(path.as_uri())
        on_page(page.get_by_role("option", selected=True)).to_have_count(1)
        return page

    yield visit
    context.close()
    assert incidents == []


@pytest.fixture
def page(terminal, tmp_path, visit):
    with terminal.launch([ORDER], trace=tmp_path / "order.html") as app:
        app.get_by_label("Customer").fill("Ada")
        app.get_by_label("Voucher").fill("spring-sale")
        app.get_by_role("button", name="Item 2", exact=True).click()
        expect(app.get_by_text("Ada pressed Item 2.")).to_be_visible()
        with pytest.raises(AssertionError):
            expect(app.get_by_role("checkbox", name="Gift wrap")).to_be_checked(timeout=0)
    return visit(tmp_path / "order.html")


def centre_of(page, row, column):
    box = page.locator("#cells").bounding_box()
    return box["x"] + (column + 0.5) * box["width"] / 80, box["y"] + (row + 0.5) * box[
        "height"
    ] / 24


def cells_under(page, selector):
    screen, box = (page.locator(each).bounding_box() for each in ("#cells", selector))
    across, down = screen["width"] / 80, screen["height"] / 24
    top, left = (box["y"] - screen["y"]) / down, (box["x"] - screen["x"]) / across
    return tuple(map(round, (top, left, box["width"] / across, box["height"] / down)))


def test_it_opens_at_the_failure_with_the_screen_in_its_colours(page):
    on_page(page.get_by_role("option", selected=True)).to_contain_text("to_be_checked()")
    on_page(page.get_by_role("alert")).to_contain_text("`checked` is False")
    on_page(page.locator("#cells")).to_contain_text("Ada pressed Item 2.")
    title = page.locator("#cells span", has_text="New order")
    on_page(title).to_have_css("background-color", "rgb(0, 0, 238)")
    on_page(page.get_by_role("option").filter(has_text="Voucher")).to_contain_text("fill(•••)")
    assert "spring-sale" not in page.content()
    page.get_by_role("option").first.click()
    on_page(page.locator("#cells")).to_contain_text("Choose an item")


def test_a_node_and_its_cells_lead_to_each_other(page):
    page.get_by_role("treeitem", name="Express").hover()
    assert (
        cells_under(page, "#marks .visible")
        == cells_under(page, "#marks .intended")
        == (7, 1, 38, 1)
    )
    page.mouse.click(*centre_of(page, 4, 60))
    on_page(page.get_by_role("treeitem", selected=True)).to_have_text('button "Item 3"')
    facts = page.get_by_role("row")
    on_page(facts.filter(has_text="role")).to_have_text("rolebuttonrecognizer")
    on_page(facts.filter(has_text="name").first).to_have_text('name"Item 3"framework')
    page.get_by_role("button", name="Copy locator").click()
    assert (
        page.evaluate("navigator.clipboard.readText()")
        == 'app.get_by_role("button", name="Item 3")'
    )


def test_it_works_by_keyboard(page):
    page.keyboard.press("Home")
    on_page(page.get_by_role("option", selected=True)).to_contain_text("frame 1")
    page.keyboard.press("Tab")
    for key in ["ArrowDown"] * 3 + ["ArrowRight"] * 2:
        page.keyboard.press(key)
    on_page(page.get_by_role("treeitem", selected=True)).to_contain_text("Customer")
    page.get_by_role("tree").press("ArrowDown")
    on_page(page.locator("#locator")).to_contain_text("Voucher")
    on_page(page.locator("#grid div")).to_have_count(0)
    page.keyboard.press("g")
    assert cells_under(page, "#grid div >> nth=0") == (0, 0, 80, 1)
    page.keyboard.press("]")
    on_page(page.get_by_role("option", selected=True)).not_to_contain_text("frame 1")


HOSTILE = "</script><img src=x onerror=\"console.log('run')\"> $data \\ \u202e 日本"


def test_each_locator_finds_its_node_alone_and_text_stays_text(terminal, tmp_path, visit):
    source = f"""
        import urwid
        def box(title): return urwid.LineBox(urwid.Pile([urwid.Button("OK"), urwid.Edit()]), title)
        rows = [box("Left"), box("Left too"), urwid.Text({HOSTILE!r}), urwid.Text("Straße")]
        rows += [urwid.Text("STRASSE"), urwid.Button("Twin"), urwid.Button("Twin"), urwid.Divider()]
        urwid.MainLoop(urwid.Filler(urwid.Pile(rows), "top")).run()
    """
    with start(terminal, source, trace=tmp_path / "trace.html") as traced:
        count = len(frame_of(traced).tree.nodes)
    page, app = visit(tmp_path / "trace.html"), start(terminal, source)
    on_page(page.locator("#cells")).to_contain_text("</script><img src=x")
    on_page(page.locator("img")).to_have_count(0)
    page.get_by_label("Layout nodes").check()
    on_page(page.get_by_role("treeitem")).to_have_count(count)
    tree = frame_of(app).tree
    for item, node in zip(page.get_by_role("treeitem").all(), tree.nodes, strict=True):
        item.click()
        locator = eval(page.locator("#locator").text_content(), {"app": app})
        assert locator._query.find(tree).nodes == [node], locator


def test_a_crash_shows_its_traceback(terminal, tmp_path, visit):
    source = counter_source("urwid", "on('x')(lambda: 1 / 0)")
    with start(terminal, source, trace=tmp_path / "trace.html") as app:
        app.press("x")
        with pytest.raises(AssertionError):
            expect(app).to_exit(0)
    on_page(visit(tmp_path / "trace.html").locator("#cells")).to_contain_text("ZeroDivisionError")


def test_two_thousand_frames_of_a_scrolling_table_stay_small(terminal, tmp_path, visit):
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
    trace = tmp_path / "long.html"
    with start(terminal, source, trace=trace, env={"TWINSTRUMENT_STRICT": "0"}) as app:
        expect(app).to_exit(0, timeout=300_000)
    assert trace.stat().st_size < 10_000_000
    started = time.monotonic()
    page = visit(trace)
    print(f"{trace.stat().st_size:,} bytes, opened in {time.monotonic() - started:.2f} s")
    on_page(page.locator("#summary")).to_contain_text("2001 frames")
    on_page(page.get_by_role("treeitem").nth(1)).to_contain_text(f"{1999 * 7919 % 10007}.0")


def test_a_command_shows_its_output_as_text(terminal, tmp_path, visit):
    source = "input('> '); print('<b>saved</b>'); input('> ')"
    with start(terminal, source, trace=tmp_path / "repl.html") as app:
        expect(app.submit("save")).to_contain_text("saved")
    page = visit(tmp_path / "repl.html")
    page.get_by_role("option").filter(has_text="to_contain_text").click()
    on_page(page.get_by_role("log", name="Output")).to_be_hidden()
    page.get_by_role("option").filter(has_text='app.submit("save")').first.click()
    on_page(page.get_by_role("log", name="Output")).to_have_text("<b>saved</b>")
