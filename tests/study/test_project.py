import json
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path

import pandas as pd
import pytest

import idcore
from idcore.report.page import report_html
from idcore.study import project
from idcore.study.cache import Cache

FORMAT_1 = Path(__file__).with_name("format_1.idcore")


def assert_same(first, second):
    if isinstance(first, pd.DataFrame):
        # pandas 3 opens text with its own string type.
        text = {name: object for name, kind in second.dtypes.items() if kind == "str"}
        first, second = first.astype(text), second.astype(text)
        pd.testing.assert_frame_equal(
            first, second, check_exact=True, check_index_type=False, check_column_type=False
        )
    elif isinstance(first, pd.Series):
        pd.testing.assert_series_equal(first, second, check_exact=True, check_index_type=False)
    elif is_dataclass(first):
        assert type(first) is type(second)
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, dict):
        assert list(first) == list(second)
        for name in first:
            assert_same(first[name], second[name])
    else:
        assert first == second or (first != first and second != second)


def test_saving_opening_and_saving_again_loses_nothing(finished, tmp_path):
    study = finished
    for name in ("once.idcore", "twice.idcore"):
        idcore.save_project(study, tmp_path / name)
        study = idcore.open_project(tmp_path / name, cache=Cache(tmp_path / "empty"))
    assert study.settings == finished.settings
    assert_same(finished.cohort, study.cohort)
    for name, stage in finished.stages.items():
        assert_same(stage(), study.stages[name].peek())


def test_it_holds_only_json_and_parquet(finished, tmp_path):
    idcore.save_project(finished, tmp_path / "a.idcore")
    with zipfile.ZipFile(tmp_path / "a.idcore") as bundle:
        assert {Path(name).suffix for name in bundle.namelist()} == {".json", ".parquet"}
        assert json.loads(bundle.read("project.json"), parse_constant=pytest.fail)["format"] == 1


def test_format_1_opens_whole_and_still_predicts(tmp_path):
    study = idcore.open_project(FORMAT_1, jobs=1, cache=Cache(tmp_path))
    saved = [name for name, stage in study.stages.items() if stage.peek()]
    assert saved == [
        *("dimensions", "second_opinions", "guarino", "reduced", "fused", "evaluation"),
        *("ranking", "worth", "subtypes", "comparison"),
    ]
    assert f"a gain of {study.evaluation().verdict.gain:+.3f}" in report_html(study)
    protein = study.cohort.views["protein"].values
    assert (
        idcore.Predictor(study).predict({"protein": protein}).patients["risk"].between(0, 1).all()
    )


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:900] + b"xx" + data[902:],
        lambda _: b"",
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage):
    (tmp_path / "a.idcore").write_bytes(damage(FORMAT_1.read_bytes()))
    with pytest.raises(idcore.IdcoreError, match=r"a\.idcore is damaged"):
        idcore.open_project(tmp_path / "a.idcore")


def test_a_newer_format_asks_for_an_upgrade(finished, tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(project, "FORMAT", 99)
        idcore.save_project(finished, tmp_path / "a.idcore")
    with pytest.raises(idcore.IdcoreError, match="newer idcore"):
        idcore.open_project(tmp_path / "a.idcore")


def test_a_failed_save_leaves_the_old_file(finished, tmp_path, monkeypatch):
    def fail(file, contents):
        file.write(b"half")
        raise OSError("disk full")

    (path := tmp_path / "a.idcore").write_bytes(b"old")
    monkeypatch.setattr(project, "write_bundle", fail)
    with pytest.raises(OSError, match="disk full"):
        idcore.save_project(finished, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
