"""The random groups of features within which RCUR and Genie work."""

import numpy as np

GROUP_SIZE = 1000


def shared_out(
    features: np.ndarray, count: int, groups: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, int]]:
    """Random groups of nearly equal size, each with its share of `count`, which may be 0."""
    share, extra = divmod(count, groups)
    # array_split puts the larger groups first, so no share exceeds its group.
    parts = np.array_split(rng.permutation(features), groups)
    return [(np.sort(part), share + (i < extra)) for i, part in enumerate(parts)]


def group_count(features: int) -> int:
    return max(1, round(features / GROUP_SIZE))
