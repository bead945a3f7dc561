import sys
from types import SimpleNamespace

import pytest

from idcore.cli import main

OUTCOME = ["--event", "os_event", "--time", "os_days", "--covariates", "age,sex,stage"]


@pytest.fixture(scope="module")
def folder(small, tmp_path_factory):
    small.write(folder := tmp_path_factory.mktemp("cohort"))
    return folder


@pytest.fixture(scope="module")
def views(folder):
    return [f"--view={name}={folder / name}.csv.gz" for name in ("mrna", "protein")]


@pytest.fixture(scope="module")
def inputs(folder, views):
    return [*views, "--clinical", folder / "clinical.csv", *OUTCOME]


@pytest.fixture
def cli(monkeypatch, capsys):
    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["idcore", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return call
