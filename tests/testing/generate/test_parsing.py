"""A step is parsed, and a bad one gets its nearest right form."""

import pytest

from twinstrument.testing import App
from twinstrument.testing._generate.shell.answers import as_json, first_page
from twinstrument.testing._generate.shell.parsing import BadStep, parse_steps

NAMES = {"app": App.__new__(App)}
SAVE = 'get_by_role("button", name="Save")'


def sources(*lines):
    return [step.expression.source for step in parse_steps(lines, NAMES)]


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("get_by_role('button', name='Save').click()", f"app.{SAVE}.click()"),
        ("  app.press('Enter');\r\n", 'app.press("Enter")'),
        ("type('a\\x1b')  # why", 'app.type("a\\x1b")'),
        ("expect(transcript).to_have_text('')", 'expect(app.transcript).to_have_text("")'),
        ("mouse.wheel(-2)", "app.mouse.wheel(-2)"),
        ("send_signal(signal.SIGHUP)", "app.send_signal(signal.SIGHUP)"),
        ("cursor", "app.cursor"),
        (
            r"expect(app).to_contain_text(re.compile('\d', re.I | re.M), timeout=1e3)",
            r'expect(app).to_contain_text(re.compile("\\d", re.I | re.M), timeout=1000.0)',
        ),
        (
            "get_by_role('row').filter(has=get_by_text('x')).last.count()",
            'app.get_by_role("row").filter(has=app.get_by_text("x")).last.count()',
        ),
    ],
)
def test_a_step_becomes_a_line_of_a_test(line, source):
    assert sources(line) == [source]


def test_a_name_is_known_to_the_steps_after_it():
    assert sources(f"save = {SAVE}", "save.click()", "submit('1')", "output.text()")[1::2] == [
        "save.click()",
        "output.text()",
    ]


@pytest.mark.parametrize(
    ("line", "form"),
    [
        ("get_by_role(button, name=Save).click()", f"{SAVE}.click()"),
        ("await page.getByRole('button', {name: 'Save'}).click()", f"{SAVE}.click()"),
        ("get_by_role('button', 'Save').clik()", f"{SAVE}.click()"),
        ("get_by_role('button', nam='Save').click", f"{SAVE}.click()"),
        ("get_by_role(\u201cbutton\u201d, name=\u201cSave\u201d).click()", f"{SAVE}.click()"),
        (SAVE, f"{SAVE}.click()"),
        (f"{SAVE}.click(", f"{SAVE}.click()"),
        ("click('Save')", f"{SAVE}.click()"),
        ("click Save", f"{SAVE}.click()"),
        ("fill('Name', 'Ada')", 'get_by_role("textbox", name="Name").fill("Ada")'),
        ("press Enter", 'press("Enter")'),
        ("press('Tab', 'Enter')", 'press("Tab Enter")'),
        ("press()", "press(KEYS)"),
        (f"{SAVE}.to_be_visible()", f"expect({SAVE}).to_be_visible()"),
        (f"expect({SAVE})", f"expect({SAVE}).to_be_visible()"),
        (f"expect({SAVE}).toBeHidden()", f"expect({SAVE}).to_be_hidden()"),
        (
            "get_by_text('a', exact=true).first().hover()",
            'get_by_text("a", exact=True).first.hover()',
        ),
        ("", f"{SAVE}.click()"),
    ],
)
def test_a_bad_step_gets_the_nearest_right_form(line, form):
    with pytest.raises(BadStep) as error:
        sources(line)
    assert str(error.value).endswith(f"\n    {form}")
    assert sources(form.replace("KEYS", "'a'"))


@pytest.mark.parametrize(
    "line",
    [
        "__import__('os').system('true')",
        "app._driver.session.close()",
        "app.__class__",
        "home.rmdir()",
        "screen_text().upper()",
        "type(open('file').read())",
        "type(f'{app}')",
        "type(*['a'])",
        "type(**{'text': 'a'})",
        "type('a' * 9)",
        "expect.poll(lambda: 1).to_be(1)",
        "expect('text').to_be_visible()",
        "expect()",
        "re.compile('a').sub('', '')",
        "import os",
        "assert tree()",
        "app = get_by_text('a')",
        "text = screen_text()",
        "output.text()",
        "close()",
        "pause()",
        "42",
        "type('\0')",
        pytest.param("press(" + "[" * 5000, id="deep"),
        pytest.param("app" + ".first" * 5000, id="long chain"),
        pytest.param(f"type('{'a' * 200_000}')", id="long"),
    ],
)
def test_nothing_else_gets_through(line):
    with pytest.raises(BadStep):
        sources(line)


@pytest.mark.parametrize("text", ["short", "line\n" * 2000, "\u754c" * 5000])
def test_pages_are_small_and_lose_nothing(text):
    pages, rest = [], text
    while rest:
        page, rest = first_page(rest)
        pages.append(page)
    assert max(len(page.encode()) for page in pages) < 3900
    assert "".join(pages).replace("\n", "") == text.replace("\n", "")


def test_a_secret_is_hidden_in_the_keys_of_a_value_too():
    assert as_json({"state": {"tk-Zq7": ["tk-Zq7"]}}, lambda _: "•••") == {
        "state": {"•••": ["•••"]}
    }
