"""Which distributions we patch, which releases are certified, and which copy is at hand."""
