"""Start a command as a job in a pseudo-terminal, and look at its processes."""
