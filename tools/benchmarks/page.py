"""Put measured tables into the manual's page on performance."""

import os
import re

from tests.support import REPOSITORY

PAGE = REPOSITORY / "docs" / "explanation" / "performance.md"


def row(*cells):
    return f"| {' | '.join(cells)} |"


def write(head, rows):
    """Replace the rows of these names, in the table that has this head."""
    text = PAGE.read_text()
    if not (table := re.search(rf"^{re.escape(row(*head))}\n(?:\|.*\n)+", text, re.M)):
        raise SystemExit(f"{PAGE} has no table that begins with {row(*head)}; add it")
    first, rule, *lines = table[0].splitlines()
    by_name = {line.split(" | ")[0]: line for line in [*lines, *(row(*each) for each in rows)]}
    PAGE.write_text(text.replace(table[0], "\n".join([first, rule, *by_name.values(), ""])))


def write_load():
    """Say on the page how busy the machine is, before we add to that."""
    load = f"{os.getloadavg()[0]:.1f}"
    PAGE.write_text(re.sub(r"(?<=load average was )[\d.]+", load, PAGE.read_text()))
