"""Prove a release against the framework's own behaviour, and record it as a target."""
