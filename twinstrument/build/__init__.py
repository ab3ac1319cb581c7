"""Resolve a requirement, rewrite the sources and compile them. Only this package imports libcst."""
