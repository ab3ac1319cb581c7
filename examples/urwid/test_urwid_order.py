from pathlib import Path

from twinstrument.testing import expect


def test_order(terminal):
    app = terminal.launch(["order.py"])
    app.get_by_role("textbox", name="Customer").fill("Ada")
    stock = app.get_by_role("region", name="Stock")
    stock.get_by_role("button", name="Item 2", exact=True).click()
    expect(app.get_by_text("Ada pressed Item 2.")).to_be_visible()
    app.press("F10")
    expect(app).to_exit(3)


def test_an_item_below_the_fold_is_reached_by_keyboard(terminal):
    app = terminal.launch(["order.py"])
    item = app.get_by_role("button", name="Item 33")
    expect(item).to_be_hidden()
    app.press("ArrowRight")
    item.press_until_focused("ArrowDown").press("Enter")
    expect(app.get_by_text("pressed Item 33.")).to_be_visible()


def test_the_details(terminal):
    app = terminal.launch(["order.py"])
    app.get_by_label("Voucher").fill("spring-sale")
    app.get_by_label("Gift wrap").check()
    app.get_by_label("Express").check()
    expect(app.get_by_role("region", name="Details")).to_match_tree(Path("details.tree"))
