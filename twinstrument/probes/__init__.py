"""Probes turn what a framework did into IR. Patched framework code calls them."""
