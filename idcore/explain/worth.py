"""What each view is worth: the held-out score that is lost without it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from idcore.evaluate.significance import corrected_t_test


@dataclass(frozen=True)
class Worth:
    views: pd.DataFrame  # by view, the most valuable first: loss, low, high, score_without
    measure: str
    score: float  # with every view

    @property
    def summary(self) -> str:
        needed, views = self.views[self.views["low"] > 0], self.views
        if len(needed):
            name, loss = needed.index[0], needed["loss"].iloc[0]
            clearly = "most" if name == views.index[0] else "most clearly"
            return f"{name} matters {clearly}: without it, {self.measure} falls by {loss:.3f}."
        if views["low"].isna().all():
            return "One holdout cannot tell a view's worth from chance. Use more holdouts."
        if len(views) == 1:
            return f"{views.index[0]}, the only view, does not clearly raise {self.measure}."
        return (
            f"No single view is clearly needed: leaving any one out lowers {self.measure} by no "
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
