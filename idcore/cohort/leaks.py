"""Refuse covariates, and find features, that give the outcome away."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from idcore.cohort.cohort import Outcome
from idcore.cohort.columns import words
from idcore.cohort.prepare import FEWEST_SAMPLES, Matrix
from idcore.errors import IdcoreError

HIGHEST_AUC = 0.9
HIGHEST_CORRELATION = 0.95  # of ranks, with the outcome's own columns
LEAKED = "repeating the outcome or a follow-up field"
FEWEST_IN_CLASS = 5  # below it an AUC says nothing, and no model is evaluated either

# Names of age, sex and stage; for each, the likeliest first.
USUAL = (
    (
        r"age( in)?( (years?|yrs?))?",
        r"(.* )?age( at)?( .*)? (diagnosis|dx|index)( .*)?|(diagnosis|patient) age( .*)?",
        r"age(?! (began|started|at (menarche|menopause|first)))( .*)",
    ),
    (r"sex|gender", r"(.* )?(sex|gender)( .*)?"),
    (
        r"((ajcc|figo|tumou?r|path\w*|tnm|overall|disease) )*p?stage",
        r"(?!.*\b[cp]?[tnm]\b)(.* )?stage( .*)?",
    ),
)
_AFTER_BASELINE = re.compile(
    r"\b(os|dss|dfs|pfs|pfi|dfi|rfs|efs|dmfs|ttp|(?<!5 )fu|futime|fustat|cnsr|cens|censor\w*"
    r"|vital(?! capacity)\w*|death|dead|died|deceased|alive|surv|\w*surviv(al|ed|or)\w*"
    r"|(?<!stage )event|outcome|\w*follow ?up\w*|relaps\w*|recur\w*|progress\w*"
    r"|last (contact|known|visit|seen)|new (tumou?r|neoplasm)|(disease|tumou?r|metastasis) free"
    r"|(tumou?r|cancer|neoplasm|disease) status|(overall|best) response|form completion"
    r"|(os|dss|dfs|pfs|rfs)(time|status|event|days|months))\b"
    r"|^(status|time|time (days|months|years))$|daysto(death|last)"
    r"|\b(time|days|weeks|months|years) to "
    r"(?!birth|(initial pathologic )?diagnosis|collection|index|sample)"
)
_KNOWN_AT_BASELINE = re.compile(r"\b(score|signature|family|history|prior)\b")


def after_baseline(name: object) -> bool:
    """Whether a column's name marks it as an endpoint or a follow-up field."""
    text = words(name)
    return bool(_AFTER_BASELINE.search(text)) and not _KNOWN_AT_BASELINE.search(text)


def refuse_leaks(covariates: pd.DataFrame, outcome: Outcome, own: Collection[str]) -> None:
    """`own` names the outcome's own columns."""
    for name, column in covariates.items():
        if why := leak(column, outcome, own):
            raise IdcoreError(
                f"{name} cannot be a covariate: {why}, so it would give the outcome away. "
                "Leave it out, and keep to what is known at diagnosis.",
                "covariates",
            )


def leak(column: pd.Series, outcome: Outcome, own: Collection[str]) -> str | None:
    """How a typed covariate gives the outcome away, if it does."""
    name = words(column.name)
    if column.name in own:
        return "it is part of the outcome"
    if after_baseline(column.name):
        return "its name shows that it is an endpoint or was recorded during follow-up"

    # In a small cohort an honest variable can pass the limit by chance. Age, sex and stage are
    # known beforehand, so it takes far stronger evidence to refuse them.
    usual = any(re.fullmatch(pattern, name) for patterns in USUAL for pattern in patterns)
    chance = 1e-5 if usual else 0.05
    if outcome.kind == "number":
        return _gives_number_away(column, outcome)
    label, known = outcome.label.to_numpy(), column.notna().to_numpy()
    for what, values, labels in (
        ("whether it is blank", column.isna(), label),
        ("its value", column[known], label[known]),
    ):
        auc, p = _separation(values, labels)
        if auc > HIGHEST_AUC and p < chance:
            return f"{what} alone predicts {outcome.name} with an AUC of {auc:.2f}"
    if outcome.time is not None and column.dtype.kind == "f":
        both = pd.DataFrame({"value": column, "time": outcome.time}).dropna()
        if len(both) >= 15 and abs(both.corr("spearman").iloc[0, 1]) > HIGHEST_CORRELATION:
            return "it follows the survival time almost exactly"
    return None


def _gives_number_away(column: pd.Series, outcome: Outcome) -> str | None:
    known = column.dropna()
    if len(known) < 15 or known.nunique() < 2:
        return None
    ranks = outcome.label.rank()[column.notna().to_numpy()].to_numpy()
    if known.dtype.kind == "f":
        guess = known.rank()
    else:  # such as the tertiles of the number
        guess = pd.Series(ranks).groupby(known.to_numpy()).transform("mean")
    if np.ptp(ranks) and guess.nunique() > 1:
        tie = abs(np.corrcoef(guess, ranks)[0, 1])
        if tie > HIGHEST_CORRELATION:
            return f"it follows {outcome.name} almost exactly"
    return None


def leaked_features(
    matrix: Matrix,
    ids: Mapping[str, str],
    rows: pd.DataFrame,
    outcome: Outcome | None,
    own: list[str],
) -> list[str]:
    """Features named like an endpoint whose values follow one. A name is not enough: OS is a gene.

    `ids` gives each sample's ID in the matrix, and `rows` is the clinical table by sample.
    """
    if rows.columns.empty:
        return []
    # Most features are numbered, and so are spared the slow look at their names.
    suspects = [
        position
        for position, name in enumerate(matrix.features.tolist())
        if name in own or (not name[-1:].isdigit() and after_baseline(name))
    ]
    if not suspects:
        return []
    x = matrix.take(matrix.samples.get_indexer(list(ids.values())), np.array(suspects))
    features = pd.DataFrame(x, list(ids), matrix.features[suspects])
    named = (name for name in rows.columns if name in own or after_baseline(name))
    endpoints = [pd.to_numeric(rows[name], errors="coerce") for name in named]
    if outcome:
        endpoints += [outcome.label] if outcome.time is None else [outcome.label, outcome.time]
    both = pd.concat([features, *endpoints], axis=1, ignore_index=True)
    ties = both.corr("spearman", FEWEST_SAMPLES).iloc[: len(suspects), len(suspects) :]
    return features.columns[(ties.abs() > HIGHEST_CORRELATION).any(axis=1)].tolist()


def _separation(values: pd.Series, label: np.ndarray) -> tuple[float, float]:
    """The AUC of one variable, as the mean of each class against the rest, and its p."""
    codes, counts = np.unique(label, return_counts=True)
    classes = codes[counts >= FEWEST_IN_CLASS]
    if len(classes) < 2 or values.nunique() < 2:
        return 0.5, 1.0
    # A few numbers may be codes for categories, whose order means nothing.
    if values.dtype.kind != "f" or values.nunique() <= max(len(codes), min(10, len(values) / 10)):
        table = pd.crosstab(values.to_numpy(), label)
        rates = table.div(table.sum(axis=1), axis=0).reindex(values.to_numpy())
        scores = {code: rates[code].to_numpy() for code in classes}
        p = stats.chi2_contingency(table, correction=False).pvalue
    else:
        scores = dict.fromkeys(classes, values.to_numpy())
        p = stats.kruskal(*(values.to_numpy()[label == code] for code in codes)).pvalue
    aucs = []
    for code, score in scores.items():
        inside = label == code
        rank = stats.rankdata(score)[inside].mean()
        aucs.append(0.5 + abs(rank - (len(label) + 1) / 2) / (~inside).sum())
    return float(np.mean(aucs)), float(p)
