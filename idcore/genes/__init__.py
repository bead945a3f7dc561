"""Gene names and gene sets."""
