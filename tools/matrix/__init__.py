"""The version matrix: `python -m tools.matrix --help`."""
