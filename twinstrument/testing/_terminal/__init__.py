"""The terminal that an app sees: the emulator, its transcript, and input encodings."""
