"""The driver's side of `termwright/3` and of the control channel."""
