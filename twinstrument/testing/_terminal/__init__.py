"""The terminal's side of an app: its process, the emulator, and input encodings."""
