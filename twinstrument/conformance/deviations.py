"""Check that Termwright's suite can read the "Deviations" section of a probe's README."""

from __future__ import annotations

import re
from collections.abc import Iterator

HEADING = "## Deviations"

# Its suite reads one line at a time, so a title and its rule's number must share one.
_NAMED_ENTRY = re.compile(r"\*\*Rule \d+ *— *[^*]+\*\*|\*\*.+\*\* *\(rule \d+\)")
_ENTRY_START = re.compile(r"[-*] |\*\*")
_LONGEST_QUOTE = 60


def faults_in(readme: str) -> Iterator[str]:
    """Yield a fault for each entry that would be lost. Table rows and plain prose are in order."""
    _, heading, rest = readme.partition(HEADING)
    if not heading:
        yield f'it has no "{HEADING}" section'
    lines = rest.partition("\n## ")[0].splitlines()
    for before, line in zip(["", *lines], lines, strict=False):
        is_entry = _ENTRY_START.match(line) and not (line.startswith("**") and before.strip())
        if is_entry and not _NAMED_ENTRY.search(line):
            yield (
                f'the entry "{line[:_LONGEST_QUOTE]}" names no rule; write it as '
                '"- **title** (rule 2)", or as a row of a table'
            )
