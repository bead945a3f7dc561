"""A methods paragraph for a paper, written from a study's record."""

from collections.abc import Iterable, Iterator

from idcore.cohort.cohort import Cohort
from idcore.cohort.scale import SCALES
from idcore.dimension import ESTIMATORS
from idcore.dimension.result import BlockAnalysis
from idcore.evaluate.evaluation import Evaluation
from idcore.fuse import FUSIONS
from idcore.fuse.snf import SNF
from idcore.methods import Method
from idcore.model import MODELS
from idcore.model.plan import Reduction
from idcore.reduce import EXTRACTORS, STEPS
from idcore.reduce.rpca import is_exact
from idcore.study.fusion import FusedViews
from idcore.study.reduction import ReducedView
from idcore.study.study import Study

CLINICAL_WAYS = {
    "append": ", and appended the covariates for the forest",
    "view": " with the covariates as a further view",
    "none": "",
}
SIZE_RULES = {
    "hd1": "the smaller of the numbers of samples and features, less one (HD1)",
    "hd2": "half the smaller of the numbers of samples and features (HD2)",
}


def methods_text(study: Study) -> str:
    """Only what was done is described."""
    sentences = list(_cohort(study.cohort))
    if dimensions := study.dimensions.peek():
        sentences += _dimensions(study, dimensions)
    if reduced := study.reduced.peek():
        sentences += _reduction(study, reduced)
    if fused := study.fused.peek():
        sentences += _fusion(study, fused)
    if evaluation := study.evaluation.peek():
        sentences += _evaluation(study, evaluation)
    sentences += _findings(study)
    libraries = (f"{name} {version}" for name, version in study.versions.items())
    sentences.append(f"The seed was {study.settings.seed}. Software: {', '.join(libraries)}.")
    return " ".join(sentences)


def _cohort(cohort: Cohort) -> Iterator[str]:
    yield f"We analysed {len(cohort.samples):,} samples in {_listed(cohort.views)}."
    left_out = cohort.dropped.loc[cohort.dropped["view"] == "", "reason"].value_counts()
    if len(left_out):
        yield f"Samples left out: {'; '.join(f'{n:,} ({why})' for why, n in left_out.items())}."
    for name, view in cohort.views.items():
        cleaning = view.cleaning
        gaps = f", {view.gaps_filled:,} missing values were filled with the feature's median"
        clipped = f", clipped at ±{cleaning.clip:g} and standardised again" if cleaning.clip else ""
        reasons = "; ".join(f"{n:,} {why}" for why, n in view.dropped.value_counts().items())
        yield (
            f"{name} ({len(view.values):,} samples) was {SCALES[view.scale]}; "
            f"{view.features_kept:,} of its {view.features_read:,} features were kept"
            f"{f' (dropped: {reasons})' if reasons else ''}{gaps if view.gaps_filled else ''}, "
            f"and features were standardised{clipped}."
        )
    if cohort.batch is not None:
        yield f"Features were centred within each batch ({cohort.settings.batch})."


def _dimensions(study: Study, dimensions: dict[str, BlockAnalysis]) -> Iterator[str]:
    blocks = study.settings.blocks
    metric = blocks.metric.capitalize() if blocks.estimator == "twonn" else "Euclidean"
    plateau = "the published test"
    if blocks.rule == "steady":
        plateau = "the median of the published test over curves simulated from a fit to the blocks"
    found = (
        f"{name} {r.id:.1f} ± {r.sd:.1f} "
        + (f"(plateau at {r.plateau:,} features)" if r.plateau else "(no plateau)")
        for name, r in dimensions.items()
    )
    yield (
        f"Intrinsic dimension was estimated by block analysis (Gliozzo et al. 2025) with "
        f"{_cited(ESTIMATORS[blocks.estimator])} on {metric} distances and {blocks.tries} random "
        f"blocks of each size, locating the plateau by {plateau}: {_listed(found)}."
    )
    if noisy := [n for n, r in dimensions.items() if r.noise and r.noise.verdict != "structured"]:
        yield (
            f"For {_listed(noisy)}, where noise or tied values dominated that estimate, we counted "
            "instead the principal components above those of a shuffled copy."
        )


def _reduction(study: Study, reduced: dict[str, ReducedView]) -> Iterator[str]:
    paths, sources = [], {}
    sized: dict[str, list[str]] = {}
    for name, view in reduced.items():
        steps = []
        for step, before, after in zip(view.steps, view.widths, view.widths[1:], strict=False):
            extracts, method = step.method in EXTRACTORS, STEPS[step.method]
            if not extracts and after == before:
                continue
            label = "PCA"
            if step.method != "rpca" or not is_exact(len(view.values), before, step.size):
                label, sources[step.method] = method.label, method.citation
            steps.append(f"{label} to {after:,} {'dimensions' if extracts else 'features'}")
        paths.append(f"{name} by {', then '.join(steps)}" if steps else f"{name} not at all")
        if steps:
            sized.setdefault(_size_rule(study.settings.reduction_of(name)), []).append(name)
    cited = f" ({'; '.join(sources.values())})" if sources else ""
    yield f"The views were reduced: {'; '.join(paths)}{cited}."
    for rule, names in sized.items():
        yield f"For {_listed(names)}, {rule}."


def _size_rule(reduction: Reduction) -> str:
    if reduction.preset == "guarino":
        return (
            "the workflow of Guarino et al. chose the sizes and the last method from all samples, "
            "by DANCo's intrinsic dimension"
        )
    if reduction.features or reduction.dimension:
        return "we set a size ourselves"
    if reduction.size != "blocks":
        return f"the final size was {SIZE_RULES[reduction.size]}"
    return (
        "the sizes came from block analysis: the plateau for selection, and the dimension plus "
        "three standard deviations for extraction where the view had structure"
    )


def _fusion(study: Study, fused: FusedViews) -> Iterator[str]:
    fusion = fused.settings
    variant = f" in its {fusion.variant} variant" if fusion.method == "umkl" else ""
    clinical = CLINICAL_WAYS[fusion.clinical] if len(study.cohort.covariates.columns) else ""
    method = _cited(FUSIONS[fusion.method])
    yield f"We fused {_listed(study.fused_views)} by {method}{variant}{clinical}."
    if fusion.method == "snf":
        snf = SNF()
        yield (
            f"It was set to {snf.n_neighbors} neighbours, σ = {snf.sigma} and {snf.n_iterations} "
            "iterations, and a sample's features were its affinities to the other training "
            "samples, multiplied by the fused network."
        )
    yield from fused.notes


def _evaluation(study: Study, evaluation: Evaluation) -> Iterator[str]:
    settings, outcome = evaluation.settings, evaluation.outcome
    counts = _listed(f"{name} in {count:,} samples" for name, count in outcome.counts.items())
    balanced = " on class-balanced bootstraps" if settings.model == "forest" else ""
    tuned = ", with features and parameters tuned in each training part," if settings.tune else ""
    yield (
        f"A {_cited(MODELS[settings.model], lower=True)} of {settings.trees} trees{balanced}"
        f"{tuned} predicted {outcome.name} ({counts}) over {settings.holdouts} stratified 80:20 "
        "holdouts, drawn as rounds of five folds with each patient on one side."
    )
    if evaluation.horizon and outcome.time is not None and (untimed := outcome.time.isna().sum()):
        yield f"Samples with no follow-up time ({untimed:,}) were in no time-based fit or score."
    if settings.protocol == "strict":
        yield (
            "Cleaning, reduction and fusion were learned from each training part alone; only the "
            "kind of scale, any cut of a very wide view and the sizes of the reductions came from "
            "all samples, without the outcome."
        )
    else:
        yield "As published, all samples were cleaned, reduced and fused before splitting."
    if "clinical" in evaluation.models:
        kind = "logistic (for the event) and Cox (for time)" if evaluation.horizon else "logistic"
        yield (
            f"The clinical model was a lightly penalised {kind} regression on "
            f"{_listed(study.cohort.covariates)}."
        )
        response = "the event and its deviance residual" if evaluation.horizon else "the outcome"
        blocks = "" if study.settings.fusion.clinical == "view" else " and on the fusion"
        yield (
            "The combined model added, with non-negative weights, the leave-one-patient-out "
            f"predictions of ridge regressions of {response} on each reduced view{blocks}, and "
            "their sum."
        )
        if gaps := int(study.cohort.covariates.isna().sum().sum()):
            yield f"{gaps:,} missing covariate values got the training median or mix of categories."
    pair = "combined model was compared with the clinical one"
    if evaluation.verdict.baseline == "chance":
        pair = "forest was compared with chance"
    interval = ", with 95% intervals from the corrected resampled t-test (Nadeau and Bengio 2003)"
    yield f"The {pair} by {evaluation.verdict.measure}{interval if settings.holdouts > 1 else ''}."


def _findings(study: Study) -> Iterator[str]:
    if comparison := study.comparison.peek():
        yield (
            f"{len(comparison.candidates)} pipelines were screened on the same patients under the "
            f"{comparison.settings.protocol} protocol and tested against the best with Holm's "
            "correction; the best AUC was lowered by twice the optimism of selection, as found by "
            "bootstrapping patients with their held-out predictions."
        )
    if study.worth.peek():
        yield "A view's worth was the held-out score lost without it, under the strict protocol."
    if study.ranking.peek():
        yield (
            "Features were ranked by their correlation with the model's held-out omics score, "
            "averaged over the holdouts and scaled by the square root of the share of samples "
            "that have the view."
        )
    if subtypes := study.subtypes.peek():
        yield (
            f"Spectral clustering of the fused similarity gave {subtypes.groups} subtypes, whose "
            "stability was assessed by resampling; their markers' FDR is descriptive."
        )


def _cited(method: Method, lower: bool = False) -> str:
    return f"{method.label.lower() if lower else method.label} ({method.citation})"


def _listed(items: Iterable[str]) -> str:
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last
