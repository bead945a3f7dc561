"""Reduce a view: select some of its features, extract new ones, or one and then the other."""

from idcore.methods import Method

# In `seconds`, a view has n samples and d features, and `size` columns are left.
SELECTORS = {
    "rcur": Method(
        "Iterative RCUR",
        "idcore.reduce.rcur:RCUR",
        summary="Keeps the features from which the others can best be rebuilt.",
        advice="A quick first choice; followed by PCA it did best in the published comparison.",
        citation="Mahoney and Drineas 2009, PNAS 106:697",
        seconds=lambda n, d, size: n * d * (4e-9 + 3e-11 * min(n / 2, 1000 * size / d)),
    ),
    "genie": Method(
        "Genie clustering",
        "idcore.reduce.genie:GenieSelector",
        summary="Groups features that rise and fall together, and keeps the most typical of each.",
        advice="Choose it when you want each kept feature to stand for a group of similar ones.",
        citation="Gagolewski 2021, SoftwareX 15:100722",
        seconds=lambda n, d, size: d * (1.5e-5 + 3e-8 * n),
    ),
    "entropy": Method(
        "Entropy filter",
        "idcore.reduce.entropy:EntropySelector",
        summary="Keeps the features whose values are spread most evenly over their range.",
        advice="A simple baseline. It judges each feature alone, so it may keep near copies.",
        citation="Gliozzo et al. 2025",
        seconds=lambda n, d, size: 3e-9 * n * d,
    ),
}

EXTRACTORS = {
    "rpca": Method(
        "Randomized PCA",
        "idcore.reduce.rpca:RandomizedPCA",
        summary="Combines features into the few directions along which samples differ most.",
        advice="A quick, steady first choice, which places new patients exactly.",
        citation="Halko, Martinsson and Tropp 2011, SIAM Review 53:217",
        seconds=lambda n, d, size: n * d * (3e-9 + 2e-11 * min(n, 1000)),
    ),
    "laplacian": Method(
        "Laplacian eigenmaps",
        "idcore.reduce.laplacian:LaplacianEigenmaps",
        summary="Links each sample to its nearest ones, and keeps linked samples close.",
        advice="Try it when samples lie along curved trends, which PCA spreads over many axes.",
        citation="Belkin and Niyogi 2003, Neural Computation 15:1373",
        seconds=lambda n, d, size: n * d * (4e-9 + 2.5e-11 * n),
    ),
    "tsne": Method(
        "t-SNE",
        "idcore.reduce.tsne:ExactTSNE",
        summary="Moves the samples about until each has the neighbours that it had before.",
        advice="Brings out clusters, but was less steady in the published comparison.",
        citation="Van der Maaten and Hinton 2008, Journal of Machine Learning Research 9",
        seconds=lambda n, d, size: n * d * 7e-9 + n**2 * (4e-11 * d + 6e-7 + 2e-8 * size),
    ),
    "umap": Method(
        "UMAP",
        "idcore.reduce.umap:UMAP",
        summary="Pulls neighbouring samples together and pushes the others apart.",
        advice="Brings out clusters, but is less steady. Its first use compiles for a minute.",
        citation="McInnes, Healy and Melville 2018, arXiv:1802.03426",
        seconds=lambda n, d, size: n * (d * (4e-9 + 2.5e-11 * n) + 6e-4 + 5e-6 * size),
        slow_start=True,
    ),
}


# Every step that a view can take. The filter is only offered as part of the Guarino workflow.
STEPS = {
    **SELECTORS,
    **EXTRACTORS,
    "filter": Method(
        "Correlation filter",
        "idcore.reduce.filter:CorrelationFilter",
        summary="Drops one of each pair of features whose |Spearman| is above 0.8.",
        advice="",
        citation="Guarino et al., Intrinsic-Dimension Analysis for Guiding Dimensionality "
        "Reduction in Multi-Omics Data",
        seconds=lambda n, d, size: 2e-11 * n * d**2,
    ),
}
