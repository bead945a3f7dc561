"""What each view is worth: the held-out score that is lost without it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from idcore.predict.significance import corrected_t_test


@dataclass(frozen=True)
class Worth:
    views: pd.DataFrame  # by view, the most valuable first: loss, low, high, score_without
    measure: str
    score: float  # with every view

    @property
    def summary(self) -> str:
        name, best = self.views.index[0], self.views.iloc[0]
        if best["low"] > 0:
            return f"{name} matters most: without it, {self.measure} falls by {best['loss']:.3f}."
        return (
            f"No single view is clearly needed: leaving any one out changes {self.measure} by no "
            "more than chance could. Views that repeat each other can each be spared."
        )


def view_worth(full: np.ndarray, without: Mapping[str, np.ndarray], measure: str) -> Worth:
    """From one score a holdout, with all views and without each."""
    rows = {
        view: (*corrected_t_test(full - scores)[:3], corrected_t_test(scores).mean)
        for view, scores in without.items()
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["loss", "low", "high", "score_without"])
    table = table.rename_axis("view").sort_values("loss", ascending=False, kind="stable")
    return Worth(table, measure, corrected_t_test(full).mean)
