import pytest

from idcore.genes.names import gene_keys, shown_names


@pytest.mark.parametrize(
    "feature",
    [
        *("TP53", "tp53", "LFS1", "ENSG00000141510", "ENSG00000141510.16", "7157", "TP53|7157"),
        *("?|7157", "TP53 (7157)", "P04637", "P04637-2", "sp|P04637|P53_HUMAN", "P04637;Q00000"),
        *("TP53|p53", "TP53 TP63|p53_pS15", "TP53 /// WRAP53", "ENSG00000141510_TP53"),
    ],
)
def test_every_spelling_leads_to_one_gene(feature):
    assert gene_keys([feature]).tolist() == ["TP53"]


def test_what_only_looks_like_a_gene_is_none():
    numbered = [str(number) for number in range(1, 500)]
    others = ["PC 34:1", "TG(52:2)", "cg00013618", "chr1_3375000", "gene_0001", ""]
    assert not gene_keys(numbered + others).any()
    assert shown_names(numbered + others).tolist() == numbered + others


def test_the_users_names_come_first_and_serve_other_species():
    features = ["ENSMUSG00000059552.4", "201746_at", "ENSG00000141510.3", "probe", "HLA.A"]
    names = {"ENSMUSG00000059552.1": "Xyz9", "201746_at": "SEPT9"}
    arguments = features, {"probe": "EGFR", "201746_at": "MYC"}, names
    assert gene_keys(*arguments).tolist() == ["XYZ9", "SEPTIN9", "TP53", "EGFR", "HLA-A"]
    assert shown_names(*arguments).tolist() == ["Xyz9", "SEPT9", "TP53", "EGFR", "HLA.A"]


def test_a_label_of_the_users_does_not_cost_a_feature_its_gene():
    assert gene_keys(["HTR2B|3357"], names={"HTR2B|3357": "my receptor"}).tolist() == ["HTR2B"]
