"""Run one step of a test: retry it until it counts, and report its failure."""
