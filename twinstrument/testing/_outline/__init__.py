"""Tree outlines: writing them, reading them, and comparing a tree with one."""
