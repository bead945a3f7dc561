"""Reduce a view: select some of its features, extract new ones, or one and then the other."""

from idcore.methods import Method

SELECTORS = {
    "rcur": Method(
        "Iterative RCUR",
        "idcore.reduce.rcur:RCUR",
        summary="Keeps the features from which the others can best be rebuilt.",
        advice="A quick first choice; followed by PCA it did best in the published comparison.",
        citation="Mahoney and Drineas 2009, PNAS 106:697",
        seconds=lambda samples, features, size: 1e-8 * samples * features,
    ),
}

EXTRACTORS = {
    "rpca": Method(
        "Randomized PCA",
        "idcore.reduce.rpca:RandomizedPCA",
        summary="Combines features into the few directions along which samples differ most.",
        advice="A quick, steady first choice, which places new patients exactly.",
        citation="Halko, Martinsson and Tropp 2011, SIAM Review 53:217",
        seconds=lambda samples, features, size: 1e-8 * samples * features,
    ),
}
