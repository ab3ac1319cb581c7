"""What the probe costs: `python -m benchmarks --help`."""
