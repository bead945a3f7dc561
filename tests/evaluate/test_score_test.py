import numpy as np

import idcore
from idcore import demo
from idcore.evaluate.null_model import NullModel
from idcore.evaluate.score_test import score_z


def test_planted_features_lead_in_a_training_part_and_covariates_score_nothing(small):
    cohort = idcore.build_cohort(small.views, small.clinical, demo.SETTINGS)
    part = cohort.subset(np.arange(len(cohort.samples)) >= 10)
    age = part.covariates["age"]
    view = part.cleaned("mrna").assign(age=((age - age.mean()) / age.std()).astype(np.float32))
    z = dict(zip(view, score_z(NullModel(part), view)[:, 0], strict=True))
    planted = small.planted["mrna"]
    assert np.mean([z[feature] * sign > 0 for feature, sign in planted.items()]) > 0.9
    assert z["age"] == 0
