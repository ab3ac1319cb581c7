"""Make tests from what was done to an app: by a user, by the explorer, or from the shell."""
