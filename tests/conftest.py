import os
import shutil

import pytest

import idcore
from benchmarks import measure
from benchmarks.browsing import chromium
from idcore import demo


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on the tests' names, and a packed file holds the time of its making."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["IDCORE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """Real cohorts and files, which lie beside the checkout. CI must not pass without them."""
    if not measure.SHARED.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("the real cohorts in ../shared are absent")
    return measure.SHARED


@pytest.fixture(scope="session")
def small():
    """A simulated cohort that runs in moments."""
    return idcore.simulate(70, max_features=150)


@pytest.fixture(scope="session")
def study_of():
    """Makes a study of a simulation, with few holdouts and trees unless told otherwise."""

    def make(simulation, cohort=demo.SETTINGS, jobs=1, cache=None, evaluation=None, **settings):
        built = idcore.build_cohort(simulation.views, simulation.clinical, cohort)
        quick = {"holdouts": 5, "trees": 20} | (evaluation or {})
        settings = idcore.Settings(evaluation=quick, **settings)
        return idcore.Study(built, settings, jobs=jobs, cache=cache)

    return make


@pytest.fixture(scope="session")
def finished(small, study_of):
    """A study with a result for every stage. Its users' text is hostile."""
    views = dict(small.views)
    views["<b>x</b>"] = views.pop("protein").rename(columns=lambda name: f"=1+{name[-3:]}+1")
    views["../x"] = views.pop("mirna").rename(columns=lambda name: f"<img src=x>{name}")
    ids = {"SIM-0001": "=1+1", "SIM-0002": "**x**", "SIM-0003": "</script><b>x</b>"}
    hostile = demo.Simulation(
        {name: view.rename(index=ids) for name, view in views.items()},
        small.clinical.rename(index=ids),
        {},
    )
    contest = {"select": ["none"], "extract": ["rpca", "none"], "fuse": ["snf", "concat"]}
    sets = {"<b>x</b>": list(views["mrna"])[:9], "=1+1": list(views["../x"])[:9]}
    study = study_of(hostile, contest=contest).with_genes(sets=sets)
    for stage in study.stages.values():
        stage()
    return study


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("chromium is not on the PATH")
    with chromium() as found:
        yield found
