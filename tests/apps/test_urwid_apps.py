"""A user's task in real urwid apps, by role and name."""

import re

from twinstrument.testing import expect


def test_todoman_saves_a_todo(launch):
    files = {
        "config.py": 'path = "~/cal/*"\ndefault_list = "home"\n',
        "cal/home/displayname": "home",
    }
    app = launch("todoman", ["todo", "-c", "config.py", "new", "-i", "Buy milk"], files=files)
    expect(app.get_by_label("Summary")).to_have_value("Buy milk")
    expect(app.get_by_role("radio", name="home")).to_be_checked()
    app.get_by_label("Summary").fill("Buy oat milk")
    app.get_by_label("Location").press_until_focused("ArrowDown").fill("Corner shop")
    app.get_by_label("Completed").press_until_focused("ArrowDown").check()
    app.get_by_role("button", name="Save").press_until_focused("ArrowDown").press("Enter")
    expect(app).to_exit(0)
    (saved,) = app.home.glob("cal/home/*.ics")
    lines = saved.read_text().splitlines()
    assert {"SUMMARY:Buy oat milk", "LOCATION:Corner shop", "STATUS:COMPLETED"} <= set(lines)


def test_todoman_dates_a_todo_by_the_given_now(launch):
    files = {
        "config.py": 'path = "~/cal/*"\ndefault_list = "home"\ndate_format = "%Y-%m-%d"\n',
        "cal/home/displayname": "home",
    }
    command = ["todo", "-c", "config.py", "new", "-i", "Pay rent"]
    app = launch("todoman", command, files=files, now="2032-02-28 09:30", env={"TZ": "UTC"})
    due = app.get_by_label("Due")
    expect(due).to_have_value(re.compile("^2032-02-29"))  # by default, a day from now
    due.press_until_focused("ArrowDown").fill("in 2 days")
    app.get_by_role("button", name="Save").press_until_focused("ArrowDown").press("Enter")
    expect(app).to_exit(0)
    (saved,) = app.home.glob("cal/home/*.ics")
    assert re.search(r"(?m)^DUE\S*:20320301", saved.read_text())
    assert re.search(r"(?m)^DTSTAMP\S*:20320228T093", saved.read_text())


def test_pudb_steps_and_toggles_a_preference(launch):
    files = {
        "demo.py": "answer = 42\nprint(answer)\n",
        ".config/pudb/pudb.cfg": "[pudb]\nseen_welcome = z\nprompt_on_quit = False\n",
    }
    app = launch("pudb", ["pudb", "demo.py"], files=files)
    app.press("n")
    expect(app.get_by_role("listitem", name="answer: 42")).to_be_visible()
    line = app.get_by_role("listitem", name="print(answer)")
    expect(line).to_be_focused()

    app.press("Control+P")
    dialog = app.get_by_role("dialog")
    numbers = dialog.get_by_role("checkbox", name="Show Line Numbers")
    expect(numbers).not_to_be_checked()
    numbers.press_until_focused("ArrowDown").check()
    expect(line).to_have_text(re.compile(r"2 print\(answer\)"))
    app.press("Escape")
    expect(dialog).to_be_hidden()
    app.press("q")
    expect(app).to_exit(0)


def test_mitmproxy_edits_an_option(launch):
    app = launch("mitmproxy", ["mitmproxy", "--no-server", "--listen-host", "127.0.0.1"])
    expect(app.get_by_text("Flows", exact=True)).to_be_visible()
    app.press("O")
    option = app.get_by_role("listitem", name="body_size_limit")
    option.click()
    expect(option).to_be_selected()
    app.press("Enter")
    option.get_by_role("textbox").fill("3m")
    app.press("Enter")
    expect(option).to_have_text("body_size_limit 3m")

    app.type(":")
    expect(app.get_by_type("ActionBar")).to_be_focused()
    app.type("options.save ~/saved.yaml\n")
    expect.poll((app.home / "saved.yaml").read_text).to_contain("body_size_limit: 3m")
    app.press("Q")
    expect(app).to_exit(0)
