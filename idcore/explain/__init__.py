"""Which views and features matter, and subtypes."""
