import json

import pandas as pd

import idcore
from idcore.report.command import repeat_command


def test_a_signature_among_a_cohorts_features_is_validated_there(cli, inputs, small, tmp_path):
    out, second = tmp_path / "out", small.second_cohort
    project, to = out / "project.idcore", ("--jobs=1", "--out", out)
    second.write(arrays := tmp_path / "arrays")
    view = f"mrna={arrays}/mrna.csv.gz"
    validate = "validate", project, "--view", view, "--clinical", arrays / "clinical.csv", *to
    cli("run", *inputs, "--holdouts=2", "--trees=5", *to)
    cli("signature", project, *to)
    assert "idcore signature --among" in cli(*validate).out

    assert "that a second cohort has too" in cli("signature", project, "--among", view, *to).out
    picked = pd.read_csv(out / "signature_picks.csv")["feature"].str.upper()
    assert picked.isin(second.views["mrna"].columns.str.upper()).all()
    cli(*validate)
    assert "signature" in json.loads((out / "validation.json").read_text())["models"]
    study = idcore.open_project(project, jobs=1)
    assert f"--among {view}" in repeat_command(study)
    shared = study.signature.shared_with({"mrna": second.views["mrna"].T})
    assert shared.features == study.signature.among
