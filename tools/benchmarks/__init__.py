"""What the probe costs: `python -m tools.benchmarks --help`."""
