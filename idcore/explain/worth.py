"""What each view is worth: the held-out score that is lost without it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from idcore.evaluate.significance import corrected_t_test
from idcore.result import Result
from idcore.wording import listed

UNPROVEN = (
    "The verdict was not yes, so these patients cannot show which views you could do without."
)


@dataclass(frozen=True, repr=False)
class Worth(Result):
    """The held-out score that is lost without each view.

    Attributes
    ----------
    views : DataFrame
        By view, the most valuable first: `loss`, its interval `low` to `high`, `score_without`.
    failures : dict
        Why the pipeline could not be fitted without a view, if so.

    Examples
    --------
    >>> sorted(study.worth().views.index)
    ['mrna', 'protein']
    """

    views: pd.DataFrame
    measure: str
    score: float  # with every view
    failures: dict[str, str] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()

    drawn_by = "idcore.plots.explain:worth_panels"
    file_names = ("worth_of_views.csv",)

    @property
    def notes(self) -> tuple[str, ...]:
        failed = self.failures.items()
        return (*self.doubts, *(f"The pipeline fails without {v}. {why}" for v, why in failed))

    def overview(self) -> pd.DataFrame:
        names = {
            "loss": "Score lost",
            "low": "95% interval, from",
            "high": "to",
            "score_without": "Score without it",
        }
        return self.views.rename(columns=names).rename_axis("View")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"worth_of_views": self.views}

    def methods(self) -> Iterator[str]:
        yield "A view's worth was the held-out score lost without it, under the strict protocol."

    @property
    def summary(self) -> str:
        needed, views = self.views[self.views["low"] > 0], self.views
        if len(needed):
            name, loss = needed.index[0], needed["loss"].iloc[0]
            clearly = "most" if name == views.index[0] else "most clearly"
            return f"{name} matters {clearly}: without it, {self.measure} falls by {loss:.3f}."
        if self.failures:
            return f"The worth of {listed(self.failures)} could not be measured."
        if views["low"].isna().all():
            return "One holdout cannot tell a view's worth from chance. Use more holdouts."
        if len(views) == 1:
            return f"{views.index[0]}, the only view, does not clearly raise {self.measure}."
        return (
            f"No single view is clearly needed: leaving any one out lowers {self.measure} by no "
            "more than chance could. Views can stand in for each other, so this does not show "
            "that several could go."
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
