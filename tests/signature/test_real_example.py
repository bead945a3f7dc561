import pandas as pd
import pytest

import idcore
from idcore.bundled import EXAMPLE_FOLDER


def test_the_example_is_small_credited_and_true_to_its_source(shared, tmp_path):
    cohort = idcore.real_example(copy_to=tmp_path / "uvm")
    assert sum(path.stat().st_size for path in (tmp_path / "uvm").iterdir()) < 3e6
    assert "Robertson" in (tmp_path / "uvm" / "README.md").read_text(encoding="utf-8")
    assert idcore.Study(cohort, jobs=1).evidence().p < 0.01
    with pytest.raises(idcore.IdcoreError, match="exists already"):
        idcore.real_example(copy_to=tmp_path / "uvm")
    ours, source = (
        pd.read_csv(folder / "mrna.csv.gz", index_col=0, usecols=["sample", "BAP1|8314"])
        for folder in (EXAMPLE_FOLDER, shared / "cohorts" / "uvm")
    )
    pd.testing.assert_frame_equal(ours, source, rtol=0.006, check_dtype=False)
