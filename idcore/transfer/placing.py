"""New samples as a fitted model sees them, with each one's warnings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Cohort
from idcore.cohort.columns import as_text
from idcore.io.ids import is_normal, parse_barcode, patient_key
from idcore.io.names import few
from idcore.model.alignment import NewSamples, optional_column
from idcore.model.estimator import MultiOmicsModel
from idcore.model.samples import Features, Measured, ViewSamples
from idcore.parallel import one_blas_thread
from idcore.transfer.new_clinical import NewCovariates, new_covariates
from idcore.transfer.resemblance import Resemblance, resemblance
from idcore.wording import counted

SEEN, NORMAL = "was in the training cohort", "is normal tissue, by its barcode"


@dataclass(frozen=True)
class Placed:
    model: MultiOmicsModel
    cohort: Cohort  # that it was fitted to
    new: NewSamples
    covariates: NewCovariates
    features: Features
    warnings: pd.DataFrame  # a column a warning, true for the samples that it applies to
    notes: tuple[str, ...]

    @property
    def unseen(self) -> np.ndarray:
        """The samples on which the model can be tested."""
        return ~self.warnings[[SEEN, NORMAL]].any(axis=1).to_numpy()


def likeness(cohort: Cohort, new: NewSamples) -> dict[str, Resemblance]:
    """Of each view that was given. It needs no fitted model."""
    found = {}
    with one_blas_thread():
        for name in new.found:
            training = ViewSamples.of(cohort, name)
            cleaner = cohort.views[name].cleaner().fit(**training.measured())
            found[name] = resemblance(cleaner, training, new.views[name])
    return found


def place(
    model: MultiOmicsModel,
    cohort: Cohort,
    new: NewSamples,
    alike: Mapping[str, Resemblance],
    columns: Mapping[str, str],
) -> Placed:
    """`columns` are the user's choices of where the covariates are."""
    covariates = new_covariates(cohort, new.clinical, columns)
    found = {}
    for name, samples in new.views.items():
        found[f"lacks {name}, which was filled in from similar patients"] = ~samples.present
        if name in alike:
            warning = f"unlike the training patients in {name} (another scale or platform?)"
            found[warning] = alike[name].unlike
    found[SEEN] = seen_by_name(cohort, new)
    if alike:
        found[SEEN] |= (np.fmax.reduce([own.difference for own in alike.values()]) < 1).any(axis=1)
    found[NORMAL] = new.samples.map(is_normal).to_numpy(bool)
    warnings = pd.DataFrame(found | covariates.warnings, new.samples)
    notes = [*new.notes, *covariates.notes]
    notes += [
        f"As a group, these patients differ from the training patients in {name}: {own.drift}. "
        "If the file is on another scale or platform, their predictions are not to be trusted."
        for name, own in alike.items()
        if own.drift
    ]
    notes += warning_notes(warnings)
    features = model.features_of(Measured(new.views, covariates.values))
    return Placed(model, cohort, new, covariates, features, warnings, tuple(notes))


def warning_notes(warnings: pd.DataFrame) -> Iterator[str]:
    """Warnings that apply to the same patients share a sentence."""
    by_patients: dict[tuple[str, ...], list[str]] = {}
    for warning, applies in warnings.items():
        if applies.any():
            by_patients.setdefault(tuple(warnings.index[applies]), []).append(warning)
    for patients, own in by_patients.items():
        who = f"{counted(len(patients), 'patient')} ({few(patients, 3)})"
        if 1 < len(patients) == len(warnings):
            who = "every patient"
        yield f"For {who}, {'warnings' if own[1:] else 'a warning'}: {'; '.join(own)}."


def seen_by_name(cohort: Cohort, new: NewSamples) -> np.ndarray:
    """Who has a training patient's barcode, or their ID in the cohort's patient column."""
    barcodes = {patient_key(sample) for sample in cohort.samples if parse_barcode(sample)}
    seen = new.samples.map(patient_key).isin(barcodes)
    if name := cohort.settings.patient:
        old, own = (optional_column(table, name) for table in (cohort.clinical, new.clinical))
        if old is not None and own is not None:
            seen |= as_text(own).isin(as_text(old).dropna()).to_numpy()
    return seen
