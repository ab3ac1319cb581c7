"""Turn what a user does to an app into a test, for `twinstrument record`."""
