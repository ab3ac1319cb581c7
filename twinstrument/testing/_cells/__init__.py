"""Pure functions of a screen's cells: styles, search, screen files and pictures."""
