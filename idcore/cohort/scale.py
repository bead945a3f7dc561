"""Recognise what a view's numbers are, and put them on a scale that suits distances."""

from collections.abc import Callable, Iterable

import numpy as np

from idcore.cohort.settings import Scale

SCALES: dict[Scale, str] = {
    "counts": "turned into counts per million, then log2(x + 1)",
    "abundance": "turned into log2(x + 1)",
    "as_is": "left on its own scale",
}
WIDE = 500  # features; in a smaller panel, all may rise together for a biological reason

Pieces = Callable[[], Iterable[np.ndarray]]  # a view in column pieces


def recognise_scale(pieces: Pieces, counts: bool) -> tuple[Scale, str]:
    """The scale of a view, and the reason. `counts` is what its file's layout says."""
    features = positive = above_ten = 0
    highest, lowest_positive, whole = 0.0, np.inf, True
    for piece in pieces():
        if (piece < 0).any():
            return "as_is", "it has negative values, like logs, z-scores or copy-number ratios"
        features += piece.shape[1]
        highest = np.fmax.reduce(piece, axis=None, initial=highest)
        whole = whole and not (np.floor(piece) < piece).any()
        if whole:
            positive += int(np.count_nonzero(piece > 0))
            above_ten += int(np.count_nonzero(piece > 10))
        if lowest_positive >= 1000:
            lowest_positive = piece.min(where=piece > 0, initial=lowest_positive)
    if highest <= 100:
        fractions = "beta values" if highest <= 1 else "logs"
        kind = "copy numbers or mutation calls" if whole else fractions
        return "as_is", f"its values lie between 0 and {highest:.3g}, like {kind}"
    if not whole:
        if counts and features >= 10:
            return "counts", "its files hold estimated read counts"
        if (
            features >= WIDE
            and lowest_positive < 10
            and highest < np.inf
            and _follows_depth(pieces)
        ):
            return "counts", "its features follow the samples' unequal totals: estimated counts"
        return "abundance", f"it has fractions, none negative, up to {highest:,.0f}: abundances"
    if above_ten < 0.02 * positive:
        return "as_is", "nearly all its values are small whole numbers, like copy numbers"
    if lowest_positive >= 1000:
        return "abundance", "its whole numbers start above 1,000: intensities, not read counts"
    if features < 10:
        return "abundance", "it has too few features for a sample's total count to mean anything"
    return "counts", f"it has whole numbers, none negative, up to {highest:,.0f}: raw counts"


def _follows_depth(pieces: Pieces) -> bool:
    """Whether totals differ, and evening them out halves the spread of the samples' mean logs.

    In normalised values the totals are even, or differ through a few large features.
    """
    total = sum(map(totals, pieces()), np.zeros(1))
    measured = total > 0
    low, usual, high = np.quantile(total[measured], [0.1, 0.5, 0.9])
    if high < 1.2 * low:
        return False
    factor = (usual / np.where(measured, total, 1)).astype(np.float32)[:, None]
    before, after = (
        np.std(sum((totals(np.log1p(x * by)) for x in pieces()), np.zeros(1))[measured])
        for by in (1, factor)
    )
    return bool(after < before / 2)


def totals(piece: np.ndarray) -> np.ndarray:
    """Each sample's sum."""
    return np.fmax(piece, 0).sum(axis=1, dtype=np.float64)


def rescaled(piece: np.ndarray, scale: Scale, total: np.ndarray) -> np.ndarray:
    """Some features of a view, given each sample's total over all of them."""
    if scale == "as_is":
        return piece
    if scale == "counts":
        piece = piece * (1e6 / np.where(total > 0, total, 1)).astype(np.float32)[:, None]
    return np.log1p(piece) * np.float32(1 / np.log(2))
