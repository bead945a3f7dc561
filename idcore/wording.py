"""Small parts of sentences."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def p_value(p: float) -> str:
    """As in "p = 0.034". A value under 0.05 is never rounded up to it."""
    if p < 0.001:
        return "p < 0.001"
    return f"p = {min(p, 0.049) if p < 0.05 else p:.2g}"
