"""The pytest plugin and its reports."""
