"""Fusion: several views of the same samples become one table of features."""

from typing import Literal

from idcore.methods import Method

Variant = Literal["full", "sparse", "statis"]  # of unsupervised MKL

# In `seconds`, the features are those of all reduced views together and the size counts the views.
FUSIONS: dict[str, Method] = {
    "snf": Method(
        label="SNF",
        target="idcore.fuse.snf:SNF",
        summary="Similarity network fusion links alike patients, and strengthens the links "
        "that the views agree on.",
        advice="The papers' best choice, and the usual one for finding subtypes.",
        citation="Wang et al. 2014, Nature Methods 11:333",
        seconds=lambda samples, features, views: samples**2 * (2e-7 * views + 5e-11 * features),
    ),
    "concat": Method(
        label="Concatenation",
        target="idcore.fuse.concat:Concatenation",
        summary="Puts the reduced views side by side.",
        advice="The quickest, and the baseline that the others should beat.",
        citation="Gliozzo et al. 2025",
        seconds=lambda samples, features, views: 1e-8 * samples * features,
    ),
    "umkl": Method(
        label="Unsupervised MKL",
        target="idcore.fuse.umkl:UMKL",
        summary="Multiple kernel learning averages the views so as to keep neighbours close.",
        advice="When distant patients matter as well as close ones.",
        citation="Mariette and Villa-Vialaneix 2018, Bioinformatics 34:1009",
        seconds=lambda samples, features, views: (
            samples**2 * (views * (4e-8 + 4e-11 * samples) + 5e-11 * features)
        ),
    ),
    "mofa": Method(
        label="MOFA+",
        target="idcore.fuse.mofa:MOFA",
        summary="Finds up to 15 hidden factors that drive variation in one or more views.",
        advice="When you want a few factors to interpret. The slowest; it needs views that vary "
        "together.",
        citation="Argelaguet et al. 2020, Genome Biology 21:111",
        seconds=lambda samples, features, views: 2 + 6e-6 * samples * features,
    ),
}
