import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import idcore
from idcore.evaluate.candidates import candidates
from idcore.evaluate.leaderboard import CLINICAL
from idcore.progress import Cancelled
from idcore.study import comparison, screening
from idcore.study.cache import Cache
from idcore.study.settings import Contest

FEW = {"select": ["rcur", "none"], "extract": ["rpca", "laplacian"], "fuse": ["snf", "concat"]}


@pytest.fixture(scope="module")
def wide():
    """Wide enough for a plateau, so that the selectors have something to drop."""
    simulation = idcore.simulate(50, max_features=1500)
    for view in ("methylation", "mirna"):
        del simulation.views[view]
    return simulation


@pytest.mark.parametrize("protocol", ["published", "strict"])
def test_every_reduction_runs_with_every_fusion(wide, study_of, protocol):
    study = study_of(wide, evaluation={"holdouts": 1, "trees": 5}, contest={"protocol": protocol})
    assert study.dimensions()["mrna"].keep < 1500
    result = study.comparison()
    assert result.failures == {}
    assert len(result.scores) == 76 + 4 + 1
    assert np.isfinite(result.scores[["auc", "aucpr", "c_index"]]).all(axis=None)


@pytest.mark.parametrize("protocol", ["published", "strict"])
def test_screening_scores_a_pipeline_as_a_run_does(wide, study_of, protocol):
    study = study_of(wide, evaluation={"protocol": protocol}, contest=FEW | {"protocol": protocol})
    screened = study.comparison().scores.set_index("pipeline")
    run = study.evaluation().scores.set_index("model")
    for name, model in (
        ("Iterative RCUR + Randomized PCA → SNF", "pipeline"),
        (CLINICAL, "clinical"),
    ):
        columns = ["auc", "aucpr", "c_index"]
        np.testing.assert_allclose(screened.loc[name, columns], run.loc[model, columns])


def counting(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or function(*given))
    return calls


def test_shared_steps_are_computed_once(wide, study_of, tmp_path, monkeypatch):
    cleanings, steps = (counting(monkeypatch, screening, name) for name in ("_clean", "_step"))
    study_of(wide, cache=Cache(tmp_path), contest=FEW).comparison()
    assert len(cleanings) == 2
    # mrna: one selection, and two extractions with and without it. protein keeps every feature.
    assert len(steps) == 1 + 4 + 2


def test_a_stopped_comparison_resumes_with_nothing_lost(wide, study_of, tmp_path, monkeypatch):
    forests, seen = counting(monkeypatch, comparison, "try_pipeline"), []

    def stop_midway(fraction, message):
        if len(forests) >= 11:
            raise Cancelled

    with pytest.raises(Cancelled):
        study_of(wide, cache=Cache(tmp_path), contest=FEW).comparison(stop_midway, seen.append)
    assert len(seen[0].leaderboard) == 2  # the first pipeline shows before the others have run
    assert (len(seen[-1].leaderboard), seen[-1].holdouts) == (9, 1)
    resumed = study_of(wide, cache=Cache(tmp_path), contest=FEW).comparison()
    assert len(forests) == 8 * 5
    whole = study_of(wide, contest=FEW).comparison()
    pd.testing.assert_frame_equal(resumed.leaderboard, whole.leaderboard)


def test_a_failure_is_listed_and_the_rest_go_on(wide, study_of, tmp_path, monkeypatch):
    def broken(self, x, size):
        raise ArithmeticError("no eigenvectors")

    monkeypatch.setattr(idcore.LaplacianEigenmaps, "_embed", broken)
    board = study_of(wide, cache=Cache(tmp_path), contest=FEW).comparison().leaderboard
    failed = board.index.str.contains("Laplacian")
    assert board.loc[failed, "failure"].str.contains("no eigenvectors").tolist() == [True] * 4
    assert board.loc[~failed, "auc"].notna().tolist() == [True] * 5


def test_no_winner_is_named_with_too_few_events(small, study_of):
    clinical = small.clinical.assign(os_event=[1] * 8 + [0] * 62)
    summary = study_of(replace(small, clinical=clinical), contest=FEW).comparison().summary
    assert summary.startswith("There are too few events (8,")


def test_requested_variants_multiply_the_pipelines():
    contest = Contest(
        **FEW, sizes=["blocks", "hd2"], clinical=["append", "view"], view_subsets=True
    )
    assert len(candidates(contest, ["a", "b", "c"], covariates=True)) == 8 * 2 * 2 * 7


def test_adopting_a_pipeline_runs_it_strictly():
    settings = idcore.Settings(evaluation={"protocol": "published"}, view_reductions={"a": {}})
    adopted = candidates(Contest(), ["a"], False)["UMAP → MOFA+"].adopted(settings)
    assert (adopted.reduction_of("a").extract, adopted.fusion.method) == ("umap", "mofa")
    assert adopted.evaluation.protocol == "strict"


def test_a_cluster_that_loses_a_worker_gives_the_local_leaderboard(wide, study_of, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = study_of(wide, contest=FEW).comparison().leaderboard
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        study, stopped = study_of(wide, cache=Cache(tmp_path), contest=FEW), threading.Event()
        study.cluster = cluster.scheduler_address

        def stop_a_worker(partial):
            if not stopped.is_set():
                stopped.set()
                worker = next(iter(cluster.workers.values()))
                cluster.sync(worker.close)

        remote = study.comparison(show=stop_a_worker).leaderboard
        assert len(cluster.scheduler.workers) == 1
    pd.testing.assert_frame_equal(remote, local)
