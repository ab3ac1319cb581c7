"""A user's task in real prompt_toolkit apps, by role and name."""

import sqlite3
from contextlib import closing

from twinstrument.testing import expect

QUESTIONARY = """
import json, pathlib, questionary
answers = questionary.prompt([
    {"type": "select", "name": "meal", "message": "Meal?", "choices": ["Salad", "Soup", "Pizza"]},
    {"type": "text", "name": "dressing", "message": "Dressing?",
     "when": lambda a: a["meal"] == "Salad"},
    {"type": "checkbox", "name": "toppings", "message": "Toppings?",
     "choices": ["Basil", "Ham", "Olives"], "when": lambda a: a["meal"] == "Pizza"},
    {"type": "password", "name": "pin", "message": "Card PIN?"},
    {"type": "confirm", "name": "sure", "message": "Order?"},
])
pathlib.Path("answers").write_text(json.dumps(list(answers.values())))
"""
INQUIRERPY = """
import json, pathlib
from InquirerPy import prompt
answers = prompt([
    {"type": "list", "name": "meal", "message": "Meal?", "choices": ["Salad", "Soup", "Pizza"]},
    {"type": "input", "name": "dressing", "message": "Dressing?",
     "when": lambda a: a["meal"] == "Salad"},
    {"type": "checkbox", "name": "toppings", "message": "Toppings?",
     "choices": ["Basil", "Ham", "Olives"], "when": lambda a: a["meal"] == "Pizza"},
    {"type": "password", "name": "pin", "message": "Card PIN?"},
    {"type": "confirm", "name": "sure", "message": "Order?"},
    {"type": "fuzzy", "name": "city", "message": "City?", "choices": ["Lima", "Lisbon", "Oslo"]},
])
pathlib.Path("answers").write_text(json.dumps([a for a in answers.values() if a is not None]))
"""


def test_ipython_completes_a_name(launch):
    app = launch("ipython", ["ipython", "--no-banner"])
    app.get_by_role("textbox", name="In [1]").fill("total_cats, total_dogs = 19, 23")
    app.press("Enter")
    field = app.get_by_role("textbox", name="In [2]")
    field.type("total_\t")
    expect(app.get_by_role("menuitem")).to_have_text(["total_cats", "total_dogs"])
    app.get_by_role("menuitem", name="total_dogs").press_until_selected("Tab")
    expect(field).to_have_value("total_dogs")
    app.type(" * 2\n")
    expect(app).to_contain_text("Out[2]: 46")
    expect(app.get_by_role("textbox", name="In [3]")).to_be_focused()
    app.press("Control+d")
    app.type("y\n")
    expect(app).to_exit(0)


def test_litecli_completes_a_table(launch, tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        database.executescript(
            "create table pets (name); create table people (name); insert into pets values ('Rex');"
        )
    app = launch("litecli", ["litecli", "t.db"], cwd=tmp_path)
    toolbar = app.get_by_role("status")
    expect(toolbar).to_contain_text("Multiline: OFF")
    # The toolbar is redrawn when the thread that reads the schema has finished.
    expect(toolbar).not_to_contain_text("Refreshing")
    field = app.get_by_role("textbox", name="t.db>")
    field.fill("select * from pe")
    app.get_by_role("menuitem", name="pets").press_until_selected("Tab")
    expect(field).to_have_value("select * from pets")
    app.type(";\n")
    expect(app).to_contain_text("| Rex |")
    expect(field).to_have_value("")
    app.press("Control+d")
    expect(app).to_exit(0)


def order_a_pizza(app):
    meal = app.get_by_role("list", name="Meal?")
    expect(meal.get_by_role("listitem")).to_have_text(["Salad", "Soup", "Pizza"])
    meal.get_by_role("listitem", name="Pizza").press_until_selected("ArrowDown").press("Enter")
    toppings = app.get_by_role("list", name="Toppings?")
    for name in ("Basil", "Olives"):
        toppings.get_by_role("checkbox", name=name).press_until_focused("ArrowDown").check()
    expect(toppings.get_by_role("checkbox", checked=True)).to_have_text(["Basil", "Olives"])
    app.press("Enter")
    app.get_by_label("Card PIN").fill("8642")
    app.press("Enter")
    app.get_by_label("Order?").press("y")


def test_questionary_follows_a_branch(launch):
    app = launch("questionary", ["meal.py"], files={"meal.py": QUESTIONARY})
    order_a_pizza(app)
    expect(app).to_exit(0)
    assert (app.home / "answers").read_text() == '["Pizza", ["Basil", "Olives"], "8642", true]'


def test_inquirerpy_follows_a_branch(launch):
    app = launch("InquirerPy", ["meal.py"], files={"meal.py": INQUIRERPY})
    order_a_pizza(app)
    app.get_by_role("textbox", name="City?").fill("li")
    expect(app.get_by_role("listitem")).to_have_count(2)
    app.get_by_role("listitem", name="Lisbon").press_until_selected("ArrowDown")
    app.press("Enter")
    expect(app).to_exit(0)
    answers = (app.home / "answers").read_text()
    assert answers == '["Pizza", ["Basil", "Olives"], "8642", true, "Lisbon"]'
