"""One role map for each framework, named after it."""
