"""Actions as real input: click, fill, submit, scroll."""
