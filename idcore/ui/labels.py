"""People's words for the columns of exported tables. Downloads keep the names that scripts use."""

import pandas as pd

from idcore.evaluate import MODEL_LABELS
from idcore.outcomes.kinds import SCORE_LABELS

COLUMNS = SCORE_LABELS | {
    "p": "p",
    "z": "z",
    "sd": "SD",
    "fdr": "FDR",
    "low": "From",
    "high": "To",
    "metric": "Score",
    "label": "Observed",
    "id": "Dimension read",
    "signal_id": "Signal dimension",
    "signal_low": "Signal, from",
    "signal_high": "Signal, to",
    "global_id": "Read with all features",
    "global_sd": "Its SD",
    "total_sd": "Total SD",
    "plateau_low": "Plateau, from",
    "plateau_high": "Plateau, to",
    "noise_floor": "Read when shuffled",
    "keep": "Features to select",
    "dimension": "Dimensions to extract",
    "p_against_best": "p against the best",
    "ties_with_best": "Ties with the best",
    "loss": "Score lost",
    "share_in_cohorts": "Share of cohorts' top three",
    "share_in_holdouts": "Share of holdouts' top three",
}
COLUMNS |= {f"{name}_low": f"{label}, from" for name, label in SCORE_LABELS.items()}
COLUMNS |= {f"{name}_high": f"{label}, to" for name, label in SCORE_LABELS.items()}
CELLS = {"model": MODEL_LABELS, "metric": SCORE_LABELS, "score": SCORE_LABELS}
BEFORE_A_CLASS = {"probability_": "Probability of ", "omics_score_": "Omics score, "}


def in_words(table: pd.DataFrame) -> pd.DataFrame:
    table = table.reset_index(allow_duplicates=True) if any(table.index.names) else table.copy()
    for name, labels in CELLS.items():
        if list(table).count(name) == 1 and table[name].dtype.kind == "O":
            table[name] = table[name].map(labels).fillna(table[name])
    headings = [_heading(str(name)) for name in table]
    return table.set_axis(headings, axis=1) if len(set(headings)) == len(headings) else table


def _heading(name: str) -> str:
    for start, words in BEFORE_A_CLASS.items():
        if name.startswith(start):
            return words + name.removeprefix(start)
    ours = name.isidentifier() and name.islower()
    return COLUMNS.get(name, name.replace("_", " ").capitalize() if ours else name)
