"""Tell when new values are plainly not on the scale that a model learned from."""

import numpy as np

from idcore.cohort.cohort import View
from idcore.cohort.profile import Profile
from idcore.errors import IdcoreError

LOOKED_AT = 2000  # features
FEWEST_FEATURES, GROUP, LARGE_GROUP = 10, 5, 20
# In standard deviations. On the training scale the typical value is 0.7 from its feature's mean.
FAR_AS_A_GROUP, FAR_ALONE, STRETCH = 2, 4, 3
HIGHEST_LOG = 40


class AnotherPlatform(IdcoreError):
    """A table that the fitted model cannot score as it is."""

    def __init__(self, brief: str, more: str = ""):
        reason = f"{brief} {more}".rstrip()
        super().__init__(
            f"{reason} Give the values as the training file had them. For a cohort from another "
            "platform, use Validate (idcore validate), which refits the model on what both share."
        )
        self.brief, self.reason = brief, reason


def unlike_raw_values(view: View, profile: Profile) -> str:
    """Why a file's values cannot be the counts or abundances that training had; or empty."""
    if view.scale == "as_is":
        return ""
    raw = "raw counts" if view.scale == "counts" else "abundances"
    if profile.signed:
        return f"some are negative, like logs or z-scores, where training had {raw}"
    usual_top = np.median(np.fmax.reduce(view.values.to_numpy(), axis=1))
    if profile.fractions and profile.highest < HIGHEST_LOG and 2**usual_top > 10 * HIGHEST_LOG:
        return f"they end at {profile.highest:.3g}, like logs, where training had {raw}"
    return ""


def unlike_scaled_values(old: np.ndarray, new: np.ndarray) -> str:
    """The same question, of both cohorts' values of the same features after their transform."""
    old, new = (np.ma.masked_invalid(x[:, :: x.shape[1] // LOOKED_AT + 1]) for x in (old, new))
    if not new.count() or new.shape[1] < FEWEST_FEATURES:
        return ""
    z = (new - old.mean(axis=0)) / old.std(axis=0)
    distance = np.ma.median(np.ma.median(np.abs(z), axis=1))
    if distance > (FAR_AS_A_GROUP if len(new) >= GROUP else FAR_ALONE):
        return f"the typical one is {distance:,.1f} standard deviations from the training mean"
    if (old < 0).mean() > 0.25 and new.count() >= 100 and not (new < 0).any():
        return "none is negative, where many in training were"
    if len(new) >= GROUP and _standardised(new) and not _standardised(old):
        return "they are z-scores, which those of training were not"
    stretch = np.sqrt(np.minimum(z.var(axis=0), 100).mean())
    if len(new) >= LARGE_GROUP and not 1 / STRETCH < stretch < STRETCH:
        return f"they vary {stretch:.2g} times as much as in training"
    return ""


def on_two_scales(larger: np.ndarray, other: np.ndarray) -> bool:
    """Of two files' values of the same features, as they were read."""
    low, high = sorted(np.nanmax(x, initial=0) for x in (larger, other))
    if high > HIGHEST_LOG:  # raw values may differ in depth, which is evened out later
        return bool(0 < low < HIGHEST_LOG and high > 100 * HIGHEST_LOG)
    if len(larger) < LARGE_GROUP:
        return False
    old, new = map(np.ma.masked_invalid, (larger, other))
    shift = np.ma.median((new.mean(axis=0) - old.mean(axis=0)) / old.std(axis=0))
    shifted = len(new) >= LARGE_GROUP and abs(shift) > 1
    return bool(shifted or unlike_scaled_values(larger, other))


def _standardised(x: np.ma.MaskedArray) -> bool:
    centred = np.abs(x.mean(axis=0)) < 0.01
    return bool((centred & (np.abs(x.std(axis=0) - 1) < 0.12)).mean() > 0.9)
