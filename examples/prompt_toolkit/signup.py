"""Inline prompts, with the mouse off. It knows nothing of twinstrument."""

from pathlib import Path

from prompt_toolkit import prompt
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.validation import Validator

if __name__ == "__main__":
    has_at = Validator.from_callable(lambda text: "@" in text, "An address needs an @")
    email = prompt("Email: ", validator=has_at)
    prompt("Password: ", is_password=True)
    city = prompt("City: ", completer=WordCompleter(["Lagos", "Lima", "Lisbon", "Oslo"]))
    Path("account.txt").write_text(f"{email} in {city}")
