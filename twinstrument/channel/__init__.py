"""The app's side of its link to our driver: control messages, diagnostics, crashes and setup."""
