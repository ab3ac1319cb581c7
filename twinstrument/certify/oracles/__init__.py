"""A package for each framework, with `checks(distribution)` and `parity_scene(distribution)`."""
