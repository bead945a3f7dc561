"""Find the features of a view that give the outcome away."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.cohort.leaks import FEWEST_IN_CLASS, HIGHEST_CORRELATION
from idcore.cohort.prepare import FEWEST_SAMPLES, RawView
from idcore.io.column_names import after_baseline, words

LEAKED = "repeating the outcome or a follow-up field"
PROBED = 24  # samples; they rule out nearly every feature before the rest are looked at

_ENDPOINT = (
    r"(os|dss|dfs|pfs|pfi|dfi|rfs|efs|dmfs|ttp|fu|follow ?up|vital|death|relapse|recurrence"
    r"|progression|((overall|disease specific|\w+ free) )?survival)"
)
_SPAN = r"(time|days|weeks|months|years)"
_PLAIN_FOLLOW_UP = re.compile(
    rf"{_ENDPOINT}( in)?( (status|event|censor\w*|{_SPAN}))+|(overall|\w+ free) survival"
    rf"|{_SPAN} (to )?(last )?({_ENDPOINT}|contact|known alive)( {_SPAN})?|futime|fustat"
)


def leaked_features(
    matrix: RawView,
    ids: Mapping[str, str],
    rows: pd.DataFrame,
    outcome: Outcome | None,
    own: list[str],
) -> list[str]:
    """`ids` gives each sample's ID in the matrix, and `rows` is the clinical table by sample.

    `own` names the outcome's columns.
    """
    positions = pd.Series(matrix.samples.get_indexer(list(ids.values())), list(ids))
    found = _named_like_endpoints(matrix, positions, rows, outcome, own)
    if outcome is not None:
        found += _copies(matrix, positions, outcome.label, ordered=outcome.kind == "number")
        if outcome.time is not None:
            found += _copies(matrix, positions, outcome.time, ordered=True)
    return sorted(set(found))


def _named_like_endpoints(
    matrix: RawView,
    positions: pd.Series,
    rows: pd.DataFrame,
    outcome: Outcome | None,
    own: list[str],
) -> list[str]:
    """A name such as pfs_months is enough. One such as OS must also follow an endpoint."""
    # Checking a name is slow, so those that end in a digit, as most do, are skipped.
    suspects = [
        name
        for name in matrix.features.tolist()
        if name in own or (not name[-1:].isdigit() and after_baseline(name))
    ]
    plain = [name for name in suspects if _PLAIN_FOLLOW_UP.fullmatch(words(name))]
    if not suspects or rows.columns.empty:
        return plain
    x = matrix.take(positions.to_numpy(), matrix.features.get_indexer(suspects))
    features = pd.DataFrame(x, positions.index, suspects)
    named = (name for name in rows.columns if name in own or after_baseline(name))
    endpoints = [pd.to_numeric(rows[name], errors="coerce") for name in named]
    if outcome:
        endpoints += [outcome.label] if outcome.time is None else [outcome.label, outcome.time]
    both = pd.concat([features, *endpoints], axis=1, ignore_index=True)
    ties = both.corr("spearman", FEWEST_SAMPLES).iloc[: len(suspects), len(suspects) :]
    return plain + features.columns[(ties.abs() > HIGHEST_CORRELATION).any(axis=1)].tolist()


def _copies(matrix: RawView, positions: pd.Series, target: pd.Series, ordered: bool) -> list[str]:
    """Features that are the target in another coding or unit, whatever they are called."""
    target = target.reindex(positions.index).dropna().sort_values(kind="stable")
    if len(target) < 2 * FEWEST_IN_CLASS:
        return []
    y, rows = target.to_numpy(), positions[target.index].to_numpy()
    if ordered:
        probe = np.unique(np.linspace(0, len(y) - 1, PROBED).astype(int))
    else:
        probe = np.flatnonzero(target.groupby(y).cumcount() < max(PROBED // target.nunique(), 3))
    suspects = np.flatnonzero(_follow(matrix.x[rows[probe]].astype(np.float32), y[probe], ordered))
    copies = []
    for column in suspects:
        x = matrix.take(rows, np.array([column]))
        known = ~np.isnan(x[:, 0])
        counts = np.sort(np.unique(x[known], return_counts=True)[1])
        # A rare mutation can fit by chance, so enough samples must differ from the rest.
        varied = len(counts) >= 8 if ordered else counts[:-1].sum() >= FEWEST_IN_CLASS
        if varied and known.mean() > 0.5 and _follow(x[known], y[known], ordered)[0]:
            copies.append(matrix.features[column])
    return copies


def _follow(x: np.ndarray, y: np.ndarray, ordered: bool) -> np.ndarray:
    """Which columns change only where the sorted `y` does and, if `ordered`, in one direction."""
    steps = np.diff(x, axis=0)
    rises, falls = steps > 0, steps < 0
    fits = ~(rises | falls)[np.diff(y) == 0].any(axis=0)
    if ordered:
        fits &= ~(rises.any(axis=0) & falls.any(axis=0))
    return fits & (np.fmin.reduce(x) < np.fmax.reduce(x))
