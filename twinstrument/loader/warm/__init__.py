"""The template process of warm launches."""
