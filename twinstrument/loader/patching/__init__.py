"""Serve patched modules: the import hook, the cache and its bundles."""
