"""Chromium and Firefox behind one small interface, with real pointer and key events.

Playwright drives only its own build of Firefox, so the system's is driven by Marionette.
"""

import gc
import shutil
import weakref
from contextlib import contextmanager

from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from marionette_driver.wait import Wait
from playwright.sync_api import sync_playwright

WIDTH, HEIGHT = 1366, 680


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"install the browser, as with `apt-get install {names[0]}`"
    return found


class Chromium:
    def __init__(self, page):
        self._page, self.incidents = page, []
        page.on("request", lambda each: each.is_navigation_request() or self.incidents.append(each))
        page.on("console", self.incidents.append)
        page.on("pageerror", self.incidents.append)

    def goto(self, url):
        self._page.goto(url)

    def follow(self, x, y):
        with self._page.expect_navigation():
            self.click(x, y)

    def run(self, function, *arguments):
        return self._page.evaluate(f"(all) => ({function})(...all)", list(arguments))

    def move(self, x, y):
        self._page.mouse.move(x, y, steps=10)

    def click(self, x, y):
        self._page.mouse.click(x, y)

    def press(self, key):
        self._page.keyboard.press(key)

    def screenshot(self):
        return self._page.screenshot()


class Firefox:
    _KEYS = (
        {f"Arrow{way}": getattr(Keys, f"ARROW_{way.upper()}") for way in ("Up", "Down", "Right")}
        | {"Home": Keys.HOME, "End": Keys.END, "Tab": Keys.TAB, "Control": Keys.CONTROL}
    )  # fmt: skip

    def __init__(self, client):
        self._client = client
        inner = self.run("() => [outerWidth - innerWidth, outerHeight - innerHeight]")
        client.set_window_rect(width=WIDTH + inner[0], height=HEIGHT + inner[1])

    @property
    def incidents(self):
        with self._client.using_context("chrome"):
            return self._client.execute_script("""
                return Services.console.getMessageArray()
                  .filter((each) => each.sourceName?.startsWith("file:")).map(String);
            """)

    def goto(self, url):
        self._client.navigate(url)

    def follow(self, x, y):
        before = self._client.get_url()
        self.click(x, y)
        Wait(self._client, 60).until(lambda client: client.get_url() != before)

    def run(self, function, *arguments):
        return self._client.execute_script(f"return ({function})(...arguments)", arguments)

    def move(self, x, y):
        self._pointer().pointer_move(round(x), round(y), duration=150).perform()

    def click(self, x, y):
        self._pointer().pointer_move(round(x), round(y)).click().perform()

    def press(self, key):
        keys = [self._KEYS.get(each, each) for each in ([key] if key == "+" else key.split("+"))]
        sequence = self._client.actions.sequence("key", "keyboard")
        for each in keys:
            sequence.key_down(each)
        for each in reversed(keys):
            sequence.key_up(each)
        sequence.perform()

    def screenshot(self):
        return self._client.screenshot(format="binary", full=False)

    def _pointer(self):
        return self._client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})


@contextmanager
def chromium(folder):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "google-chrome"))
        yield Chromium(browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}))


@contextmanager
def firefox(folder):
    client = Marionette(
        bin=program("firefox-esr", "firefox"),
        port=0,
        headless=True,
        prefs={"network.dns.disabled": True},
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
        app_args=["--remote-allow-system-access"],  # to read the console
    )
    try:
        client.start_session()
        yield Firefox(weakref.proxy(client))
    finally:
        client.cleanup()
        del client
        gc.collect()  # the profile's finalizer fails if it is left for the interpreter's exit
