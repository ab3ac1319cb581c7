"""The version matrix: `python -m tests.matrix --help`."""
