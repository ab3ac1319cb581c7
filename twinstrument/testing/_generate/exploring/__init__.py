"""Look for crashes with no test written: `twinstrument explore` and `terminal.explore`."""
