"""Each test runs in both browsers, in a window of 1366x680."""

import time

import pytest

from tests.browser import browsers

_FIND = """(selector, text) => [...document.querySelectorAll(selector)]
    .filter((each) => each.checkVisibility() && each.textContent.includes(text))"""
# The part of an element that no scrolling parent cuts off, and its whole box.
_BOXES = f"""(selector, text) => {{
    const [element] = ({_FIND})(selector, text);
    const whole = element.getBoundingClientRect();
    let [left, top, right, bottom] = [0, 0, innerWidth, innerHeight];
    for (let each = element; each; each = each.parentElement) {{
        if (each !== element && getComputedStyle(each).overflow === "visible") continue;
        const box = each.getBoundingClientRect();
        [left, top] = [Math.max(left, box.left), Math.max(top, box.top)];
        [right, bottom] = [Math.min(right, box.right), Math.min(bottom, box.bottom)];
    }}
    return [[left, top, right, bottom], [whole.left, whole.top, whole.right, whole.bottom]];
}}"""


class Page:
    def __init__(self, browser):
        self.browser, self.press = browser, browser.press

    def open(self, path):
        self.browser.goto(path.as_uri())
        return self.loaded(path)

    def loaded(self, path):
        ready = "(url) => location.href === url && Boolean(document.querySelector('#cells div'))"
        deadline = time.monotonic() + 60
        while not self.browser.run(ready, path.as_uri()):
            assert time.monotonic() < deadline, self.browser.incidents
        return self

    def texts(self, selector, text=""):
        return self.browser.run(
            f"(s, t) => ({_FIND})(s, t).map((e) => e.textContent)", selector, text
        )

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def style(self, selector, name, text=""):
        read = f"(s, t, name) => getComputedStyle(({_FIND})(s, t)[0])[name]"
        return self.browser.run(read, selector, text, name)

    def box(self, selector, text=""):
        return self.browser.run(_BOXES, selector, text)[1]

    def is_in_view(self, selector, text=""):
        shown, whole = self.browser.run(_BOXES, selector, text)
        return shown == pytest.approx(whole, abs=1)

    def centre(self, selector, text=""):
        scroll = f"(s, t) => ({_FIND})(s, t)[0].scrollIntoView({{ block: 'nearest' }})"
        self.browser.run(scroll, selector, text)
        left, top, right, bottom = self.box(selector, text)
        return (left + right) / 2, (top + bottom) / 2

    def click(self, selector, text=""):
        self.browser.click(*self.centre(selector, text))

    def clipboard(self):
        self.browser.run("() => document.body.appendChild(document.createElement('input')).focus()")
        self.press("Control+v")
        return self.browser.run("() => document.activeElement.value")


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with getattr(browsers, request.param)(tmp_path_factory.mktemp(request.param)) as started:
        yield started


@pytest.fixture
def page(browser):
    """The page may make no request and raise no error."""
    before = len(browser.incidents)
    yield Page(browser)
    assert browser.incidents[before:] == []
