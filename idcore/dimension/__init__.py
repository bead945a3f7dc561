"""How many dimensions a view has: the signal dimension, and block analysis with its plateau."""

from idcore.methods import Method

ESTIMATORS: dict[str, Method] = {
    "twonn": Method(
        label="TwoNN",
        target="idcore.dimension.twonn:TwoNN",
        summary="Compares each sample's distances to its two nearest neighbours.",
        advice="The default: quick, and the estimator behind the published block analysis.",
        citation="Facco et al. 2017, Scientific Reports 7, 12140",
        seconds=lambda samples, features, size: 0.05 + samples**2 * (features + 20_000) * 9e-11,
    ),
    "danco": Method(
        label="DANCo",
        target="idcore.dimension.danco_blocks:Danco",
        summary="Matches the distances and angles among neighbours to those of known dimensions.",
        advice="Slower, but less prone to read too low when the dimension is high.",
        citation="Ceruti et al. 2014, Pattern Recognition 47, 2569-2581",
        seconds=lambda samples, features, size: (
            1 + min(samples, 750) ** 2 * (features + 300_000) * 6e-11
        ),
    ),
}
