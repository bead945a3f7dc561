"""A signature in a second cohort. It keeps its features and its weights."""

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Cohort
from idcore.errors import IdcoreError
from idcore.io.names import few
from idcore.model.alignment import NewSamples
from idcore.signature.formula import Formula
from idcore.transfer.refitting import standardised
from idcore.wording import listed


def signature_scores(
    formula: Formula, cohort: Cohort, new: NewSamples, by_cohort: np.ndarray | None
) -> pd.DataFrame:
    """`new` has the columns of `cohort`. Given `by_cohort`, those samples set the scale."""
    values, lacking = {}, []
    for view, own in formula.features.groupby("view"):
        if view not in new.found:
            lacking += own["name"].tolist()
            continue
        samples = new.views[view]
        x = samples.values if by_cohort is None else standardised(samples, by_cohort)
        table = pd.DataFrame(x, columns=cohort.views[view].values.columns)
        table = table.reindex(samples.rows, columns=own["feature"]).set_axis(new.samples)
        lacking += own["name"][table.isna().all().to_numpy()].tolist()
        if by_cohort is not None:
            table = table * own["scale"].to_numpy() + own["centre"].to_numpy()
        values[view] = table
    if lacking:
        absent = set(formula.views) - set(new.found)
        views = f"make it from {listed(new.found)} only, and " if absent else ""
        raise IdcoreError(
            f"The signature is not validated: this cohort lacks {len(lacking)} of its "
            f"{len(formula.features)} features ({few(lacking)}). To test one here, {views}pick it "
            "among this cohort's features (idcore signature --among)."
        )
    return formula.scores(values, new.samples)
