import numpy as np
import pytest

import idcore
from idcore import demo

OUTCOMES = {
    "survival": demo.SETTINGS,
    "two classes": idcore.CohortSettings(event="os_event", time=(), covariates=("age", "sex")),
    "three classes": idcore.CohortSettings(event="subtype"),
    "number": idcore.CohortSettings(event="response", kind="number", covariates=("stage",)),
}


@pytest.fixture(scope="session")
def data():
    """Counts, beta values and intensities, with gaps, zeros for "not measured" and an outlier."""
    data, rng = idcore.simulate(100, max_features=120), np.random.default_rng(0)
    protein = np.exp2(data.views["protein"] + 20) * (rng.random(data.views["protein"].shape) > 0.05)
    protein.iloc[0] *= 1e6
    methylation = data.views["methylation"].mask(rng.random((100, 120)) < 0.05)
    planted = data.planted["mrna"]
    response = 50 + 10 * (np.log1p(data.views["mrna"][planted.index]) * planted).mean(axis=1)
    views = {"mrna": data.views["mrna"], "protein": protein[:90], "methylation": methylation}
    return demo.Simulation(views, data.clinical.assign(response=response), data.planted)


@pytest.fixture(scope="session")
def studies(data, study_of):
    return {
        kind: study_of(data, settings, reduction={"size": "hd2"}, fusion={"method": "concat"})
        for kind, settings in OUTCOMES.items()
    }


@pytest.fixture(params=OUTCOMES)
def study(request, studies):
    return studies[request.param]
