"""The rules of thumb against which Gliozzo et al. compare the sizes from block analysis."""

from typing import Literal


def baseline_size(rule: Literal["hd1", "hd2"], samples: int, features: int) -> int:
    """HD1 is min(N, D) − 1, and HD2 is half of min(N, D)."""
    smaller = min(samples, features)
    return max(1, smaller - 1 if rule == "hd1" else smaller // 2)
