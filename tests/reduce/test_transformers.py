import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from idcore import RCUR, IdcoreError, RandomizedPCA
from idcore.reduce import EXTRACTORS, SELECTORS

TRANSFORMERS = {name: method.build(n_features=2) for name, method in SELECTORS.items()} | {
    name: method.build(n_components=2) for name, method in EXTRACTORS.items()
}


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_scikit_learn_estimator_checks(name):
    check_estimator(TRANSFORMERS[name], on_skip=None)


@pytest.mark.parametrize("select", SELECTORS)
@pytest.mark.parametrize("extract", EXTRACTORS)
def test_two_steps_in_a_pipeline(select, extract, clusters):
    pipeline = make_pipeline(
        SELECTORS[select].build(n_features=20),
        EXTRACTORS[extract].build(n_components=4),
        LogisticRegression(),
    )
    assert cross_val_score(pipeline, *clusters, cv=2, error_score="raise").min() > 0.95


def test_names_of_samples_and_features_survive(clusters):
    view = pd.DataFrame(clusters[0]).add_prefix("gene").add_prefix("patient", axis=0)
    pipeline = make_pipeline(RCUR(10), RandomizedPCA(3)).set_output(transform="pandas")
    assert pipeline.fit_transform(view).index.equals(view.index)
    assert set(pipeline[0].get_feature_names_out()) < set(view.columns)


@pytest.mark.parametrize("x", [[[1.0, np.nan], [2, 3]], [[1.0, 2]], [["a", "b"], ["c", "d"]]])
@pytest.mark.parametrize("transformer", [RCUR, RandomizedPCA])
def test_bad_input_is_refused(transformer, x):
    with pytest.raises(IdcoreError, match="cannot be reduced"):
        transformer(1).fit(x)


def test_the_map_does_without_umap():
    script = (
        "import sys, numpy; from idcore.reduce.maps import map_2d;"
        "map_2d(numpy.eye(9)); sys.exit('umap' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
