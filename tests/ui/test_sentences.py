"""What pages and figures say must be true of the case at hand."""

import pandas as pd

from idcore.ui.labels import in_words


def test_new_patients_numbers_come_before_their_warnings():
    table = pd.DataFrame(columns=["warnings", "survival_3_years", "score_IDH_mutant"])
    assert list(in_words(table)) == ["Survival at 3 years", "Score, IDH_mutant", "Warnings"]
