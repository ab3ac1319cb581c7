"""Write a pytest test from a list of steps, for `record` and `explore`."""
