"""Test a terminal app by role and name."""
