"""Settings, a whole run, the comparison and the cache."""
