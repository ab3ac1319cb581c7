"""Exact outputs of commands in real REPLs."""

from twinstrument.testing import expect


def test_ipython(launch):
    app = launch("ipython", ["ipython", "--no-banner"])
    assert app.submit("cats = 19").text() == ""
    assert app.submit("cats * 2").text() == "Out[2]: 38"
    assert app.submit("print('In [4]: ')").text() == "In [4]:"
    assert app.submit("!echo out; echo err >&2").text() == "out\nerr"
    numbers = app.submit("for n in range(500):\n    print(n)\n")
    assert numbers.text() == "\n".join(map(str, range(500)))
    assert app.submit("%xmode Minimal").text() == "Exception reporting mode: Minimal"
    assert app.submit("cats / 0").text() == "ZeroDivisionError: division by zero"
    assert app.submit("%reset").text() == ""
    assert app.answer("Proceed", "y").text() == ""
    expect(app.submit("cats")).to_have_text("NameError: name 'cats' is not defined")

    manual = app.submit("help(dict); print('back')")
    expect(app).to_contain_text("Help on class dict")
    app.press("q")
    expect(manual).to_have_text("back")

    expect(app.transcript).to_contain_text("In [2]: cats * 2\nOut[2]: 38")
    assert app.submit("exit").text() == ""
    expect(app).to_exit(0)


def test_litecli(launch):
    app = launch("litecli", ["litecli", "t.db"])

    def result(output):
        """litecli ends with how long the statement took."""
        return output.text().rpartition("\nTime: ")[0]

    assert result(app.submit("create table users (name);")) == "Query OK"
    assert result(app.submit("insert into users values ('Ada');")) == "Query OK, 1 row affected"
    assert result(app.submit("select name from users;")) == (
        "+------+\n| name |\n+------+\n| Ada  |\n+------+\n1 row in set"
    )
    assert app.submit("select * from pets;").text() == "no such table: pets"

    count = (
        "with recursive c(n) as (select 100 union all select n + 1 from c where n < 399) "
        "select n from c;"
    )
    table = ["+-----+", "| n   |", "+-----+", *(f"| {n} |" for n in range(100, 400)), "+-----+"]
    paged = app.submit(count)
    expect(app).to_contain_text("| 125 |")
    app.press("q")
    assert result(paged).split("\n") == [*table[:29], "300 rows in set"]
    app.submit("nopager")
    assert result(app.submit(count)).split("\n") == [*table, "300 rows in set"]

    assert app.submit("drop table users;").text() == "You're about to run a destructive command."
    assert app.answer("Do you want to proceed?", "n").text() == "Wise choice!"
    app.submit("drop table users;")
    assert result(app.answer("proceed", "y")) == "Your call!\nQuery OK"
    assert app.submit("exit").text() == "Goodbye!"
    expect(app).to_exit(0)
