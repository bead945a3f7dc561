"""The tables and figures that reviewers ask for, as one result."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from idcore.cohort.settings import Kind
from idcore.evaluate import MODEL_LABELS
from idcore.outcomes.equations import EQUATIONS
from idcore.outcomes.kinds import KINDS
from idcore.result import Result
from idcore.reviewers.terms import INTERCEPT, OMICS
from idcore.wording import listed, p_value, with_interval


@dataclass(frozen=True, repr=False)
class ForReviewers(Result):
    """What REMARK and TRIPOD+AI ask a paper to show beside the verdict.

    Attributes
    ----------
    flow, characteristics : DataFrame
        Who was left out and why, and who was analysed.
    effects : DataFrame
        Hazard ratios, odds ratios or slopes of the covariates and the held-out omics score.
    calibration, slopes, decisions : DataFrame
        Of each model's held-out predictions.
    equation : DataFrame
        Of the model that is fitted on all patients, and scores new ones.

    Examples
    --------
    >>> tables = study.for_reviewers()
    >>> tables.characteristics.loc["Patients", "All"]
    '80'
    >>> figure = tables.plot("Decision curves")
    """

    flow: pd.DataFrame
    characteristics: pd.DataFrame
    # In these three, `class` is empty unless there are more than two.
    effects: pd.DataFrame  # class, model, term, effect, low, high, p
    decisions: pd.DataFrame  # class, model, threshold, net_benefit
    equation: pd.DataFrame  # class, term, coefficient, if_missing
    calibration: pd.DataFrame
    slopes: pd.DataFrame  # by model: slope, low, high
    kind: Kind
    outcome: str
    predicted: str  # what the equation gives, in words
    horizon: str  # in words; empty without a time
    covariates: tuple[str, ...]
    evidence_p: float
    shortage: str  # as in `Evidence`
    notes: tuple[str, ...] = ()

    drawn_by = "idcore.plots.reviewers:panels"
    file_names = (
        *("patient_flow.csv", "characteristics.csv", "effects.csv", "equation.csv"),
        *("calibration.csv", "calibration_slopes.csv", "decision_curves.csv"),
    )

    @property
    def effect_name(self) -> str:
        return KINDS[self.kind].effect_name

    @property
    def by_class(self) -> bool:
        return self.effects["class"].nunique() > 1

    @property
    def summary(self) -> str:
        rows = self.effects.query("model == 'adjusted'")
        effect, low, high = rows.loc[rows["term"] == OMICS, ["effect", "low", "high"]].iloc[0]
        cite = f"the p-value to cite is the evidence test's, {p_value(self.evidence_p)}."
        if self.shortage:
            cite = f"there are {self.shortage} to trust any p-value."
        if self.by_class:
            return f"The omics score's odds ratios for each class are descriptive: {cite}"
        if pd.isna(effect):
            return f"The omics score has no finite {self.effect_name} here, and {cite}"
        adjusted = f", adjusted for {listed(self.covariates)}" if self.covariates else ""
        return (
            f"The {self.effect_name} for one standard deviation of the held-out omics score is "
            f"{with_interval(effect, low, high, '95% interval')}{adjusted}. "
            f"It is descriptive: {cite}"
        )

    def overview(self) -> pd.DataFrame:
        return self.characteristics

    def overviews(self) -> list[pd.DataFrame]:
        slopes = _as_text(self.slopes, "slope").rename(MODEL_LABELS).rename_axis("Model")
        return [self.overview(), self._effects(), slopes.to_frame("Calibration slope")]

    def _effects(self) -> pd.DataFrame:
        columns = {}
        for model, own in self.effects.groupby("model", sort=False):
            terms = own["class"] + ": " + own["term"] if self.by_class else own["term"]
            if model == "alone" or self.covariates:
                title = f"{self.effect_name.capitalize()}, {model}"
                columns[title] = _as_text(own, "effect").tolist()
                columns[f"p, {model}"] = ["–" if pd.isna(p) else p_value(p) for p in own["p"]]
        return pd.DataFrame(columns, pd.Index(terms, name="Variable"))

    def legend(self) -> Iterator[str]:
        if self.kind == "survival":
            yield (
                "Median follow-up is by the reverse Kaplan-Meier method, and the risk groups are "
                "those of the held-out predictions."
            )
        if self.effects["effect"].isna().any() or self.slopes["slope"].isna().any():
            yield (
                "A dash in place of a ratio or slope means that it has no finite value: something "
                "separates the outcomes completely, or the variable is constant or repeats others."
            )
        yield from self.equations()
        if not set(self.covariates) <= set(self.equation["term"]):
            yield "A category counts as 1 where it applies, and else as 0."
        yield (
            "The omics score rests on every feature: scoring new patients gives it. For a score "
            "to work out by hand, make a signature."
        )
        if self.by_class:
            yield "Scale the classes' probabilities so that they add up to 1."

    def equations(self) -> Iterator[str]:
        """Of the final model, which is fitted on all patients."""
        for name, own in self.equation.groupby("class", sort=False):
            terms = (
                f"{weight:.4g}" + ("" if term == INTERCEPT else f" × [{term}]")
                for term, weight in zip(own["term"], own["coefficient"], strict=True)
            )
            total = EQUATIONS[self.kind].format(" + ".join(terms).replace("+ -", "− "))
            predicted = f"probability that {self.outcome} is {name}" if name else self.predicted
            yield f"In the final model, the {predicted} is {total}."

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "patient_flow": self.flow,
            "characteristics": self.characteristics,
            "effects": self.effects.assign(measure=self.effect_name),
            "equation": self.equation,
            "calibration": self.calibration.drop(columns="slope"),
            "calibration_slopes": self.slopes,
            "decision_curves": self.decisions,
        }
        unused = [] if self.by_class else ["class"]
        return {
            n: own.drop(columns=unused, errors="ignore") for n, own in tables.items() if len(own)
        }

    def record(self) -> dict[str, Any]:
        return {"calibration_slopes": self.slopes["slope"].to_dict()}

    def methods(self) -> Iterator[str]:
        regression = {"survival": "Cox", "classes": "logistic", "number": "linear"}[self.kind]
        yield (
            f"{self.effect_name.capitalize()}s are from unpenalised {regression} regressions, with "
            "each patient's first held-out omics score; that score's is descriptive."
        )
        curves = " and decision curves (Vickers and Elkin 2006)" * (self.kind != "number")
        when = f", at {self.horizon} by Kaplan-Meier" if self.horizon else ""
        yield f"Calibration{curves} used the same held-out predictions{when}."


def _as_text(table: pd.DataFrame, column: str) -> pd.Series:
    return pd.Series(map(with_interval, table[column], table["low"], table["high"]), table.index)
