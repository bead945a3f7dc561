"""Files that each format's own library wrote."""

import biom
import numpy as np
import pandas as pd
import somadata

from idcore import read_view
from idcore.io.read import load_view

VALUES = np.array([[101.5, 202.5, 303.5], [404.5, 505.5, 606.5]])


def test_a_feature_table_from_biom(write):
    taxa = [{"taxonomy": ["k__Bacteria", f"g__{genus}"]} for genus in "XYZ"]
    table = biom.Table(VALUES.T, ["1001", "f00d", "beef"], ["a", "b"], taxa)
    for text in (table.to_tsv(), table.to_tsv("taxonomy", "taxonomy", "; ".join)):
        view = read_view(write(text.encode()))
        pd.testing.assert_frame_equal(view, table.to_dataframe(True).T, check_names=False)


def test_an_adat_file_from_somadata(tmp_path):
    samples = {"PlateId": ["1", "1"], "SampleId": ["a", "b"], "SampleType": ["Sample"] * 2}
    assays = {"SeqId": ["10-1", "20-2", "30-3"], "EntrezGeneSymbol": ["MYC", "RB1", "VHL"]}
    adat = somadata.Adat.from_features(VALUES, samples, assays, {"!Version": "1.2"})
    adat.to_adat(str(tmp_path / "x.adat"))
    table = load_view(tmp_path / "x.adat")
    np.testing.assert_array_equal(table.values.loc[["a", "b"], assays["SeqId"]], VALUES)
    assert list(table.symbols.values()) == assays["EntrezGeneSymbol"]
