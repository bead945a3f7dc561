"""How new samples stand to the training samples: the same ones again, or another kind."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances, nan_euclidean_distances

from idcore.cohort.cleaning import Cleaner
from idcore.predict.features import ViewSamples

# Root-mean-square differences, in standard deviations.
SAME_SAMPLE, SAME_NUMBERS = 0.1, 0.002
NARROW = 10  # with fewer features, different samples come close by chance
REACH_SAMPLES = 300


def difference(cleaner: Cleaner, training: ViewSamples, new: ViewSamples) -> np.ndarray:
    """New by training samples: under 1 if they are the same in this view; NaN if either lacks it.

    Batches are not centred, since a sample may come again without its batch.
    """
    found = np.full((len(new.rows), len(training.rows)), np.nan, np.float32)
    known, x = cleaner.transform(training.measured()["X"]), _with_gaps(cleaner, new.measured()["X"])
    tolerance = SAME_SAMPLE if x.shape[1] >= NARROW else SAME_NUMBERS
    distances = nan_euclidean_distances(x, known) / np.sqrt(x.shape[1])
    found[np.ix_(new.present, training.present)] = distances / tolerance
    return found


def unlike(cleaner: Cleaner, training: ViewSamples, new: ViewSamples) -> np.ndarray:
    """Whether each new sample is far from all training samples, or varies far less than any."""
    known, x = cleaner.transform(**training.measured()), _with_gaps(cleaner, **new.measured())
    strange = nan_euclidean_distances(x, known).min(axis=1) > _usual_reach(known)
    if x.shape[1] >= NARROW:
        # On a smaller scale a sample sits at the centre, which is near every training sample.
        strange |= np.nanstd(x, axis=1) < known.std(axis=1).min() / 2
    found = np.zeros(len(new.rows), bool)
    found[new.present] = strange
    return found


def _with_gaps(cleaner: Cleaner, X: np.ndarray, batch: np.ndarray | None = None) -> np.ndarray:
    """Cleaned, but a filled gap says nothing about whom a sample is like."""
    return np.where(np.isnan(X)[:, cleaner.support_], np.nan, cleaner.transform(X, batch))


def _usual_reach(known: np.ndarray) -> float:
    """How far a sample of the training cohort's kind can be from its nearest training sample."""
    some = known[:: -(-len(known) // REACH_SAMPLES)]
    nearest = np.partition(euclidean_distances(some, known), 1, axis=1)[:, 1]
    low, high, top = np.quantile(nearest, [0.25, 0.75, 0.99])
    return max(top, high + 3 * (high - low))
