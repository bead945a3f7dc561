import subprocess
import sys
import warnings

import joblib
import numpy as np
import psutil
import pytest

from idcore.errors import IdcoreError
from idcore.fuse import mofa_process
from idcore.fuse.mofa import MOFA


@pytest.fixture(scope="module")
def planted():
    """Four factors with sparse weights, in views on very different scales."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(150, 4))
    views = []
    for width, scale in [(60, 1e-4), (40, 1), (30, 1e3)]:
        weights = rng.normal(size=(4, width)) * (rng.random((4, width)) < 0.4)
        views.append(scale * (factors @ weights + rng.normal(0, 0.5, (150, width))))
    return factors, views


def workers(parent=None):
    children = psutil.Process(parent).children()
    return [child for child in children if "mofa_worker" in " ".join(child.cmdline())]


def test_planted_factors_are_recovered_in_new_samples(planted):
    factors, views = planted
    mofa = MOFA().fit([view[:100] for view in views])
    found = mofa.transform([view[100:] for view in views])
    correlations = np.abs(np.corrcoef(factors[100:].T, found.T)[:4, 4:])
    assert correlations.max(axis=1).min() > 0.95
    assert set(correlations.argmax(axis=1)) == {0, 1, 2, 3}


def test_projection_gives_the_training_factors_back(planted):
    mofa = MOFA().fit(planted[1])
    np.testing.assert_allclose(mofa.transform(planted[1])[:, :4], mofa.factors_[:, :4], atol=0.05)


def test_small_whitened_views_keep_their_shared_factors(planted):
    """As Laplacian eigenmaps are: columns of unit length that are orthogonal within a view."""
    factors, views = planted
    found = MOFA().fit_transform([np.linalg.svd(v - v.mean(0))[0][:, :10] for v in views])
    residuals = np.linalg.lstsq(found, factors - factors.mean(axis=0))[1]
    assert (residuals / 150 < 0.1).all()


def test_losing_every_factor_is_explained():
    unrelated = np.linalg.qr(np.random.default_rng(0).normal(size=(500, 5)))[0]
    with pytest.raises(IdcoreError, match=r"lost every factor.*vary together"):
        MOFA().fit([unrelated])


def test_the_caller_is_left_alone_and_one_worker_serves_every_fit(planted, capfd):
    mofa_process.stop_idle_workers()
    filters = list(warnings.filters)
    first = MOFA().fit_transform(planted[1])
    (worker,) = workers()
    np.testing.assert_array_equal(MOFA().fit_transform(planted[1]), first)
    assert workers() == [worker]
    assert "mofapy2" not in sys.modules
    assert warnings.filters == filters
    assert capfd.readouterr() == ("", "")


def test_a_failure_inside_mofapy2_is_an_error_and_no_exit(planted):
    with pytest.raises(IdcoreError, match="SystemExit"):
        mofa_process.fit_in_worker([], np.ones((5, 2)), 0)
    assert MOFA().fit(planted[1]).factors_.any()


def test_a_worker_that_died_is_replaced_and_an_idle_one_stops(planted, monkeypatch):
    MOFA().fit(planted[1])
    (dead,) = workers()
    dead.kill()
    dead.wait()
    monkeypatch.setattr(mofa_process, "IDLE_SECONDS", 0.5)
    MOFA().fit(planted[1])
    assert not psutil.wait_procs(workers(), timeout=20)[1]


def test_a_fit_survives_the_killing_of_its_worker(planted, monkeypatch):
    take, taken = mofa_process._take_worker, []

    def first_one_killed():
        taken.append(take())
        if len(taken) == 1:
            taken[0].kill()
        return taken[-1]

    monkeypatch.setattr(mofa_process, "_take_worker", first_one_killed)
    assert MOFA().fit(planted[1]).factors_.any()


def test_no_worker_outlives_a_killed_caller():
    script = (
        "import numpy as np; from idcore.fuse.mofa import MOFA\n"
        "MOFA().fit([np.random.default_rng(0).normal(size=(30, 1)) + np.eye(30)])\n"
        "print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as caller:
        caller.stdout.readline()
        (worker,) = workers(caller.pid)
        caller.kill()
    alive = psutil.wait_procs([worker], timeout=5)[1]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_it_runs_inside_other_workers(planted, backend):
    tasks = [joblib.delayed(MOFA().fit_transform)(planted[1]) for _ in range(2)]
    for found in joblib.Parallel(2, backend=backend)(tasks):
        np.testing.assert_allclose(found, MOFA().fit_transform(planted[1]), atol=1e-3)
