"""prompt_toolkit's own examples, from its source distribution."""

import pytest

from tests.support import sdist_path
from twinstrument.testing import expect

pytestmark = pytest.mark.needs("prompt_toolkit>=3.0.52")


@pytest.fixture
def example(terminal):
    examples = sdist_path("prompt_toolkit", "3.0.53") / "examples"
    return lambda name: terminal.launch([examples / f"{name}.py"], timeout=30_000)


def test_a_dialog_of_checkboxes(example):
    app = example("dialogs/checkbox_dialog")
    dialog = app.get_by_role("dialog", name="CheckboxList dialog")
    dialog.get_by_role("checkbox", name="Bacon").check()
    dialog.get_by_role("button", name="Ok").click()
    expect(app.get_by_role("dialog", name="Room service")).to_contain_text("bacon")


def test_a_password_dialog(example):
    app = example("dialogs/password_dialog")
    app.get_by_role("textbox", name="Please type your password").fill("open sesame")
    app.get_by_role("button", name="OK").click()
    expect(app).to_contain_text("Result = open sesame")


def test_a_completing_prompt(example):
    app = example("prompts/auto-completion/autocompletion")
    app.get_by_label("Give some animals").type("ca\t")
    app.press("Enter")
    expect(app).to_contain_text("You said: cat")


def test_the_text_editor(example):
    app = example("full-screen/text-editor")
    app.get_by_role("menuitem", name="Info").click()
    app.get_by_role("menuitem", name="About").click()
    about = app.get_by_role("dialog", name="About")
    about.get_by_role("button", name="OK").click()
    expect(about).to_be_hidden()
