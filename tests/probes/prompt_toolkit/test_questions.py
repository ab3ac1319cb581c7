"""questionary and InquirerPy, in a pty."""

import pytest

from tests.support.playing import start
from twinstrument.testing import expect

ASK = {
    "questionary": """
        from questionary import checkbox, confirm, password, select, text
        ask = lambda question: question.ask()
    """,
    "InquirerPy": """
        from InquirerPy.inquirer import checkbox, confirm, secret as password, select, text
        ask = lambda question: question.execute()
    """,
}
QUESTIONS = """
        answers = [
            ask(select("Pet?", ["Cat", "Dog"])), ask(checkbox("Toys?", ["Ball", "Rope"])),
            ask(text("Name?")), ask(password("Chip?")), ask(confirm("Adopt?")),
        ]
        print(answers)
"""


@pytest.mark.parametrize("library", [pytest.param(n, marks=pytest.mark.needs(n)) for n in ASK])
def test_each_kind_of_question(terminal, library):
    app = start(terminal, ASK[library] + QUESTIONS)
    expect(app.get_by_role("list", name="Pet?", exact=True)).to_match_tree("""
        - list "Pet?":
          - listitem "Cat" [focused] [selected]
          - listitem "Dog"
    """)
    app.get_by_role("listitem", name="Dog").press_until_selected("ArrowDown").press("Enter")
    app.get_by_role("checkbox", name="Rope").press_until_focused("ArrowDown").check()
    expect(app.get_by_role("checkbox", name="Ball")).not_to_be_checked()
    app.press("Enter")
    for name, answer in (("Name?", "Rex"), ("Chip?", "4711")):
        app.get_by_role("textbox", name=name, exact=True).fill(answer)
        app.press("Enter")
    app.get_by_role("textbox", name="Adopt?", exact=True).press("y")
    expect(app).to_contain_text("['Dog', ['Rope'], 'Rex', '4711', True]")


@pytest.mark.needs("InquirerPy")
def test_a_fuzzy_question(terminal):
    app = start(terminal, """
        from InquirerPy.inquirer import fuzzy
        print(fuzzy("City?", ["Lima", "Oslo", "Lisbon"], multiselect=True).execute())
    """)  # fmt: skip
    app.get_by_role("textbox", name="City?").fill("lis")
    expect(app.get_by_role("list", name="City?").get_by_role("checkbox")).to_have_text(["Lisbon"])
    app.get_by_role("checkbox").check()
    app.press("Enter")
    expect(app).to_contain_text("['Lisbon']")


@pytest.mark.needs("questionary")
def test_choices_that_have_no_nodes_are_not_taken_for_absent(terminal, fails):
    app = start(terminal, r"""
        import questionary
        from questionary.prompts.common import InquirerControl
        InquirerControl._get_choice_tokens = lambda self: [("", "* fig\n* lime")]
        questionary.select("Fruit?", ["fig", "lime"]).ask()
    """)  # fmt: skip
    expect(app.get_by_text("lime")).to_be_visible()
    with fails("draws content that has no nodes"):
        expect(app.get_by_role("listitem", name="lime")).to_be_hidden(timeout=0)
