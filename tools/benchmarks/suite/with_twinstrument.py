from twinstrument.testing import expect


def test_steps_and_preferences(terminal, python, files, steps):
    app = terminal.launch(
        ["-m", "pudb", "demo.py"], python=python, files=files, size=(100, 40), timeout=60_000
    )
    for n in range(1, steps + 1):
        app.press("n")
        expect(app.get_by_role("listitem", name=f"v{n}: {n * n}")).to_be_visible()
    app.press("Control+P")
    expect(app.get_by_role("checkbox", name="Show Line Numbers")).to_be_visible()
