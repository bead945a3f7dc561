"""How new samples stand to the training samples: the same ones again, or another kind."""

from typing import NamedTuple

import numpy as np

from idcore.cohort.cleaning import Cleaner
from idcore.model.samples import ViewSamples

# Root-mean-square differences, in standard deviations.
SAME_SAMPLE, SAME_NUMBERS = 0.1, 0.002
NARROW = 10  # with fewer features, different samples come close by chance
FLAT = 0.3  # of a usual sample's spread. Two genomes without copy-number changes look the same.
REACH_SAMPLES = 300
# A group of this many has drifted if its typical feature moved or changed its spread by so much.
GROUP, SHIFT, STRETCH = 20, 0.5, 1.5


class Resemblance(NamedTuple):
    # New by training samples: under 1 if they are the same in this view; NaN if either lacks it.
    difference: np.ndarray
    unlike: np.ndarray  # whether each is far from all training samples, or varies far less than any
    drift: str  # how the new samples differ as a group, in words; empty if they do not


def resemblance(cleaner: Cleaner, training: ViewSamples, new: ViewSamples) -> Resemblance:
    old, fresh = training.measured(), new.measured()
    # A filled gap says nothing about whom a sample is like.
    measured = ~np.isnan(fresh["X"])[:, cleaner.support_]
    known, x = cleaner.transform(**old), cleaner.transform(**fresh)
    wide = x.shape[1] >= NARROW
    distances = _distances(x, known, measured)
    strange = distances.min(axis=1) > _usual_reach(known)
    if wide:
        # On a smaller scale a sample sits at the centre, which is near every training sample.
        strange |= x.std(axis=1, where=measured) < known.std(axis=1).min() / 2
    unlike = np.zeros(len(new.rows), bool)
    unlike[new.present] = strange
    if training.batch is not None:  # a sample may come again without its batch
        distances = _distances(cleaner.transform(fresh["X"]), cleaner.transform(old["X"]), measured)
    difference = np.full((len(new.rows), len(training.rows)), np.nan, np.float32)
    tolerance = SAME_SAMPLE if wide else SAME_NUMBERS
    if wide:
        spread, usual = (np.nanstd(own["X"], axis=1) for own in (fresh, old))
        distances[spread < FLAT * np.median(usual)] = np.nan
    difference[np.ix_(new.present, training.present)] = distances / tolerance
    return Resemblance(difference, unlike, _drift(x, measured, len(known)))


def _distances(x: np.ndarray, known: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Root-mean-square differences over the features that each row of `x` has measured.

    scikit-learn's `nan_euclidean_distances` takes twenty times as long.
    """
    if x.shape[1] < NARROW:  # SAME_NUMBERS squared is below the rounding of float32
        x, known = x.astype(float), known.astype(float)
    x, gappy = x * measured, ~measured.all(axis=0)
    squares = np.vecdot(x, x)[:, None] + np.vecdot(known, known) - 2 * x @ known.T
    squares -= (~measured[:, gappy]).astype(x.dtype) @ np.square(known[:, gappy]).T
    return np.sqrt(squares.clip(0) / measured.sum(axis=1, keepdims=True))


def _usual_reach(known: np.ndarray) -> float:
    """How far a sample of the training cohort's kind can be from its nearest training sample."""
    some = known[:: -(-len(known) // REACH_SAMPLES)]
    nearest = np.partition(_distances(some, known, np.ones_like(some, bool)), 1, axis=1)[:, 1]
    low, high, top = np.quantile(nearest, [0.25, 0.75, 0.99])
    return max(top, high + 3 * (high - low))


def _drift(x: np.ndarray, measured: np.ndarray, known: int) -> str:
    """`x` is in the training samples' standard deviations."""
    enough = measured.sum(axis=0) >= GROUP
    if enough.sum() < NARROW:
        return ""
    x, measured = x[:, enough], measured[:, enough]
    shift = np.median(np.abs(x.mean(axis=0, where=measured)))
    stretch = np.median(x.std(axis=0, where=measured))
    if shift > max(SHIFT, 2 * np.sqrt(1 / len(x) + 1 / known)):
        return f"the typical feature is shifted by {shift:.1f} standard deviations"
    if not 1 / STRETCH < stretch < STRETCH:
        return f"the typical feature varies {stretch:.1f} times as much"
    return ""
