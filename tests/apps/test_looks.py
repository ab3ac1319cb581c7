"""Colours in real apps."""

from twinstrument.testing import expect


def test_ipython_colours_its_syntax(launch):
    app = launch("ipython", ["ipython", "--no-banner", "--colors=linux"])
    field = app.get_by_role("textbox", name="In [1]")
    field.fill("lambda cats: 42")
    expect(field.get_by_screen_text("lambda")).to_have_style(foreground=81)
    expect(field.get_by_screen_text("42")).to_have_style(foreground=141)
    expect(field.get_by_screen_text("cats")).not_to_have_style(foreground=81)
    app.type("\n")
    expect(app.get_by_screen_text("Out[")).to_have_style(foreground="bright-red")


def test_pudb_highlights_the_current_line(launch):
    files = {
        "demo.py": "answer = 42\nprint(answer)\n",
        ".config/pudb/pudb.cfg": "[pudb]\nseen_welcome = z\nprompt_on_quit = False\n",
    }
    app = launch("pudb", ["pudb", "demo.py"], files=files)
    first = app.get_by_role("listitem", name="answer = 42")
    second = app.get_by_role("listitem", name="print(answer)")
    expect(first.get_by_screen_text("answer = 42")).to_have_style(background="bright-cyan")
    expect(second).to_have_style(background="blue")
    app.press("n")
    expect(second.get_by_screen_text("print(answer)")).to_have_style(background="bright-cyan")
    expect(first).to_have_style(background="blue")

    frame = app.get_by_role("listitem", name="<module>")
    expect(frame.get_by_screen_text("<module>")).to_be_on_screen()
    app.press("Control+P")
    expect(app.get_by_text("Breakpoints:")).not_to_be_on_screen()
    expect(app.get_by_text("Breakpoints:")).to_be_visible()
    expect(frame.get_by_screen_text("<module>")).to_have_count(0)
