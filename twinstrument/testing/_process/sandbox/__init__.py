"""Keep an app from changing what is not its own, with Linux's Landlock and seccomp."""
