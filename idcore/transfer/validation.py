"""The result of testing a model in other cohorts."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.evaluate import MODEL_LABELS
from idcore.evaluate.evaluation import score_summary
from idcore.evaluate.verdict import Verdict
from idcore.io.text import json_text
from idcore.outcomes.curves import log_rank_p
from idcore.outcomes.kinds import KINDS, SCORE_LABELS, make_target
from idcore.result import Result
from idcore.transfer.external import RESAMPLES, SIGNATURE
from idcore.transfer.settings import Platform
from idcore.wording import listed, p_value, rounded, with_interval

LIKE_MIX = (
    "Scaling each cohort by itself assumes a similar mix of patients, and hides any overall "
    "difference in their outcomes. Each patient's prediction rests on that assumption."
)
SHIFT = 0.5  # standard deviations, which cost 0.25 of R²
TABLES = ("scores", "effects", "predictions", "matching", "holdouts")


@dataclass(frozen=True, repr=False)
class Validation(Result):
    """A model's test in one second cohort. `Study.validate` makes it.

    Attributes
    ----------
    verdict : Verdict
        Its `evidence_p` is the omics score's, one-sided and adjusted for the covariates.
    platform : {"same", "other"}
        On the same platform the model is frozen. On another it is refitted on what both share.
    scores : DataFrame
        A row for each model and score, with its 95% interval from `low` to `high`.
    effects : DataFrame
        The omics score's adjusted hazard ratio, odds ratio or slope, for one standard deviation.
    patients : DataFrame
        The prediction for each sample, whether or not its outcome is known.
    matching : DataFrame
        Which views, features and covariates were matched, and which lost.
    holdouts : DataFrame
        As `scores`, for the refitted model in the training cohort's holdouts.

    Examples
    --------
    >>> other = idcore.simulate(80, max_features=60).second_cohort
    >>> validation = study.validate({"mrna": other.views["mrna"]}, other.clinical)
    >>> validation.platform
    'other'
    """

    name: str
    verdict: Verdict
    platform: Platform
    platform_sentence: str
    scores: pd.DataFrame
    effects: pd.DataFrame
    patients: pd.DataFrame
    predictions: pd.DataFrame  # a row for each model and tested sample, with its outcome
    outcome: Outcome  # of the tested samples, with times in the training cohort's unit
    horizon: float | None
    covariates: tuple[str, ...]
    matching: pd.DataFrame
    holdouts: pd.DataFrame
    map: pd.DataFrame
    notes: tuple[str, ...]
    data: str  # the hash of its views, by which the same cohort is known again
    signature: str = ""  # the hash of the signature that the study had then
    signature_note: str = ""  # why that has no scores here
    request: str = ""  # the app's hash of its files and choices

    drawn_by = "idcore.plots.validation:panels"

    @property
    def summary(self) -> str:
        return self.verdict.summary

    @property
    def cautions(self) -> tuple[str, ...]:
        return tuple(filter(None, [*super().cautions, self.signature_note]))

    def without_signature(self) -> "Validation":
        return replace(
            self,
            scores=self.scores[self.scores["model"] != SIGNATURE],
            effects=self.effects[self.effects["score"] != SIGNATURE],
            signature="",
            signature_note="The signature has changed since. Validate again to score it here.",
        )

    @property
    def samples(self) -> int:
        return len(self.outcome.label)

    @property
    def effect_name(self) -> str:
        return KINDS[self.outcome.kind].effect_name

    @property
    def judged(self) -> pd.DataFrame:
        """The predictions of the verdict's model."""
        return self.predictions[self.predictions["model"] == self.verdict.model]

    @property
    def log_rank_p(self) -> float:
        """Between the risk groups, whose cut-offs are the training cohort's."""
        if self.horizon is None or self.scores.empty:
            return np.nan
        return log_rank_p(*(self.judged[name] for name in ("time", "label", "group")))

    def sentences(self) -> Iterator[str]:
        yield self.summary
        yield self.platform_sentence

    def overview(self) -> pd.DataFrame | None:
        if self.scores.empty:
            return None
        table = score_summary(self.scores)
        if len(own := self.scores[self.scores["model"] == SIGNATURE]):
            table.loc["Signature"] = score_summary(own.assign(model="omics")).iloc[0]
        return table

    def overviews(self) -> list[pd.DataFrame]:
        return [*super().overviews(), self.matching.set_index("What")]

    def legend(self) -> Iterator[str]:
        adjusted = f", adjusted for {listed(self.covariates)}" if self.covariates else ""
        for row in self.effects.dropna().to_dict("records"):
            of = f" for {row['class']}" if row["class"] else ""
            effect = with_interval(row["effect"], row["low"], row["high"], "95% interval")
            yield (
                f"For one standard deviation of the {row['score']} score{of}, the "
                f"{self.effect_name} is {effect}{adjusted}."
            )
        for row in self.effects[self.effects["effect"].isna()].to_dict("records"):
            yield (
                f"The {row['score']} score{' for ' + row['class'] if row['class'] else ''} has no "
                f"{self.effect_name}: it all but separates these patients, or does not vary."
            )
        yield from self._shift()
        if not np.isnan(p := self.log_rank_p):
            yield f"Between the risk groups at the training cut-offs, the log-rank {p_value(p)}."
        own = self.holdouts[self.holdouts["metric"] == self.verdict.metric]
        if len(own):
            found = (
                f"{row.mean:.2f} ({MODEL_LABELS[row.model].lower()})" for row in own.itertuples()
            )
            yield (
                "Cut to what both cohorts share, the model's "
                f"{SCORE_LABELS[self.verdict.metric]} in the training cohort's holdouts is "
                f"{listed(found)}."
            )

    def _shift(self) -> Iterator[str]:
        """Why R² can be far below 0 while the patients are in the right order."""
        if self.outcome.kind != "number" or self.scores.empty:
            return
        observed, predicted = self.judged["label"], self.judged["predicted"].mean()
        if abs(predicted - observed.mean()) > SHIFT * observed.std():
            yield (
                f"Here {self.outcome.name} averages {rounded(observed.mean())}, and the "
                f"predictions {rounded(predicted)}. R² counts that shift as error; the rank "
                "correlation does not."
            )

    def tables(self) -> dict[str, pd.DataFrame]:
        target = make_target(self.outcome, horizon=self.horizon)
        observed = target.named(pd.DataFrame(target.observed(), self.outcome.label.index))
        patients = self.patients.join(observed.rename(columns={"label": "observed"}))
        own = self.scores, self.effects, patients.reset_index(), self.matching, self.holdouts
        return {
            f"validation_{n}": table for n, table in zip(TABLES, own, strict=True) if len(table)
        }

    def record(self) -> dict[str, Any]:
        verdict = asdict(self.verdict)
        verdict["summary"] = verdict.pop("sentence")
        models = {
            model: dict(zip(own["metric"], own["mean"], strict=True))
            for model, own in self.scores.groupby("model", sort=False)
        }
        return {
            "name": self.name,
            "samples": self.samples,
            "platform": self.platform,
            "models": models,
            "verdict": verdict,
            "effects": self.effects.to_dict("records"),
            "log_rank_p": self.log_rank_p,
            "notes": self.cautions,
        }

    def methods(self) -> Iterator[str]:
        how = "by the model fitted to the training cohort, unchanged"
        if self.platform == "other":
            how = (
                "by the model refitted on the training cohort's shared views, features and "
                "covariates, with each cohort standardised by its own means and spreads"
            )
        yield f"For validation, {self.samples:,} samples of {self.name} were scored {how}."
        if len(self.scores):
            adjusted = f", adjusted for {listed(self.covariates)}" if self.covariates else ""
            yield (
                f"There, the omics score had a one-sided score test at 0.025{adjusted}, and "
                f"intervals came from {RESAMPLES:,} paired bootstrap resamples of the patients."
            )


@dataclass(frozen=True, repr=False)
class Validations(Result):
    """Every second cohort of a study, by name, with the latest last."""

    cohorts: dict[str, Validation]

    drawn_by = "idcore.plots.validation:all_panels"
    file_names = ("validation.json", *(f"validation_{name}.csv" for name in TABLES))

    @property
    def summary(self) -> str:
        if len(self.cohorts) == 1:
            return next(self.sentences())
        answers = []
        for name, own in self.cohorts.items():
            counted = "events" if own.outcome.is_event else "patients"
            answers.append(f"{name} ({own.verdict.answer.replace('events', counted)})")
        return f"Tested in {listed(answers)}."

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._named("cautions"))

    def sentences(self) -> Iterator[str]:
        return self._named("sentences")

    def legend(self) -> Iterator[str]:
        return self._named("legend")

    def overviews(self) -> list[pd.DataFrame]:
        return [
            table.rename_axis(f"{table.index.name} ({name})")
            for name, own in self.cohorts.items()
            for table in own.overviews()
        ]

    def tables(self) -> dict[str, pd.DataFrame]:
        found: dict[str, dict[str, pd.DataFrame]] = {}
        for name, own in self.cohorts.items():
            for title, table in own.tables().items():
                found.setdefault(title, {})[name] = table
        return {
            title: pd.concat(tables, names=["cohort"]).droplevel(1).reset_index()
            for title, tables in found.items()
        }

    def files(self) -> dict[str, bytes]:
        records = self.record()["validations"]
        *_, latest = records.values()
        return {"validation.json": json_text(latest | {"cohorts": records}).encode()}

    def record(self) -> dict[str, Any]:
        return {"validations": {name: own.record() for name, own in self.cohorts.items()}}

    def methods(self) -> Iterator[str]:
        for own in self.cohorts.values():
            yield from own.methods()

    def _named(self, part: str) -> Iterator[str]:
        for name, own in self.cohorts.items():
            lines = getattr(own, part)
            yield from (f"{name}: {line}" for line in (lines() if callable(lines) else lines))
