"""Get into an app's process, from the launcher or from `sitecustomize`."""
