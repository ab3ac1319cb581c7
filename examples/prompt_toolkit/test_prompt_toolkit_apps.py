from twinstrument.testing import expect


def test_order(terminal):
    app = terminal.launch(["order.py"])
    app.get_by_role("textbox", name="Customer").fill("Ada")
    app.get_by_role("radio", name="Express").check()
    stock = app.get_by_role("region", name="Stock")
    stock.get_by_role("button", name="Item 2", exact=True).click()
    expect(app.get_by_text("Ada pressed Item 2.")).to_be_visible()
    expect(app.get_by_role("radio", name="Standard")).not_to_be_checked()
    app.press("F10")
    expect(app).to_exit(3)


def test_signup(terminal):
    app = terminal.launch(["signup.py"])
    app.get_by_label("Email").fill("ada")
    app.press("Enter")
    expect(app.get_by_role("alert")).to_contain_text("needs an @")
    app.type("@example.org\n")
    app.get_by_label("Password").fill("correct horse")
    app.press("Enter")
    app.get_by_label("City").type("L")
    expect(app.get_by_role("menuitem")).to_have_text(["Lagos", "Lima", "Lisbon"])
    app.get_by_role("menuitem", name="Lisbon").press_until_selected("Tab")
    app.press("Enter")
    expect(app).to_exit(0)
    assert (app.home / "account.txt").read_text() == "ada@example.org in Lisbon"
