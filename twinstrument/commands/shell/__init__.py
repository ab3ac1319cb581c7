"""The verbs that drive a running app from the shell, and the process that keeps it open."""
