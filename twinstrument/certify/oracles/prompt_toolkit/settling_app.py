"""Logs each key once its handler, or the job that it starts, has waited. One key raises."""

import time
from collections.abc import Iterable

from prompt_toolkit import prompt
from prompt_toolkit.application import get_app
from prompt_toolkit.completion import Completer, Completion
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent


def log(name: str) -> None:
    time.sleep(0.02)
    with open("log", "a") as file:
        file.write(f"{name} ")


class Logging(Completer):
    def get_completions(self, *_: object) -> Iterable[Completion]:
        log("completer")
        return []


async def fail() -> None:
    raise LookupError("in a background task")


def start_task(event: KeyPressEvent) -> None:
    event.app.create_background_task(fail())


def never_time_out() -> None:
    get_app().timeoutlen = get_app().ttimeoutlen = 3600


if __name__ == "__main__":
    keys = KeyBindings()
    keys.add("n")(lambda event: log("n"))
    keys.add("escape")(lambda event: log("esc"))
    keys.add("c-x")(lambda event: log("prefix"))
    keys.add("!")(start_task)
    prompt(
        "> ",
        key_bindings=keys,
        completer=Logging(),
        complete_in_thread=True,
        complete_while_typing=False,
        pre_run=never_time_out,
    )
