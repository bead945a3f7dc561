"""Words that the results of this package share."""

MEANING = (
    "A dimension is an independent pattern that the samples show above noise: a set of features "
    "that rise and fall together, apart from the other sets."
)


def alike(one: float, other: float) -> bool:
    """Whether two dimensions are within a tenth, or within half a dimension."""
    return abs(one - other) <= max(0.5, 0.1 * other)
