"""The kinds of outcome. Each is one module, and one row in `kinds`."""
