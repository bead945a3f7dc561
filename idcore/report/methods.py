"""A methods paragraph for a paper, written from a study's record."""

from collections.abc import Iterable, Iterator

from idcore.analysis.study import Study
from idcore.cohort.cohort import Cohort
from idcore.cohort.scale import SCALES
from idcore.dimension import ESTIMATORS
from idcore.dimension.result import BlockAnalysis
from idcore.fuse import FUSIONS
from idcore.methods import Method
from idcore.predict import MODELS
from idcore.predict.evaluation import Evaluation
from idcore.reduce import EXTRACTORS, STEPS

CLINICAL_WAYS = {
    "append": " and the covariates were appended",
    "view": " with the covariates as a further view",
    "none": "",
}


def methods_text(study: Study) -> str:
    """Only what was done is described."""
    sentences = list(_cohort(study.cohort))
    if dimensions := study.dimensions.peek():
        sentences += _dimensions(study, dimensions)
    sentences += _reduction_and_fusion(study)
    if evaluation := study.evaluation.peek():
        sentences += _evaluation(study, evaluation)
    sentences += _findings(study)
    libraries = (f"{name} {version}" for name, version in study.versions.items())
    sentences.append(f"The seed was {study.settings.seed}. Software: {', '.join(libraries)}.")
    return " ".join(sentences)


def _cohort(cohort: Cohort) -> Iterator[str]:
    yield f"We analysed {len(cohort.samples):,} samples in {_listed(cohort.views)}."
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
            f"For {_listed(noisy)}, where noise or tied values dominated that estimate, the size "
            "was instead the number of principal components above those of a shuffled copy."
        )


def _reduction_and_fusion(study: Study) -> Iterator[str]:
    if reduced := study.reduced.peek():
        paths = []
        for name, view in reduced.items():
            steps = [
                f"{STEPS[step.method].label} to {after:,} "
                + ("dimensions" if step.method in EXTRACTORS else "features")
                for step, before, after in zip(
                    view.steps, view.widths, view.widths[1:], strict=False
                )
                if after < before or step.method in EXTRACTORS
            ]
            paths.append(f"{name} by {', then '.join(steps)}" if steps else f"{name} not at all")
        used = {step.method: STEPS[step.method] for v in reduced.values() for step in v.steps}
        sources = "; ".join(method.citation for method in used.values())
        yield f"The views were reduced: {'; '.join(paths)}{f' ({sources})' if used else ''}."
    if fused := study.fused.peek():
        fusion = fused.settings
        variant = f", {fusion.variant} variant," if fusion.method == "umkl" else ""
        clinical = CLINICAL_WAYS[fusion.clinical] if len(study.cohort.covariates.columns) else ""
        method = _cited(FUSIONS[fusion.method])
        yield f"We fused {_listed(study.fused_views)} by {method}{variant}{clinical}."
        yield from fused.notes


def _evaluation(study: Study, evaluation: Evaluation) -> Iterator[str]:
    settings, outcome = evaluation.settings, evaluation.outcome
    counts = _listed(f"{count:,} {name}" for name, count in outcome.counts.items())
    tuned = ", with features and parameters tuned in each training part," if settings.tune else ""
    yield (
        f"A {_cited(MODELS[settings.model], lower=True)} of {settings.trees} trees{tuned} "
        f"predicted {outcome.name} ({counts}) over {settings.holdouts} stratified 80:20 holdouts, "
        "with each patient on one side."
    )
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
            f"{_listed(study.cohort.covariates)}; the combined model added a cross-fitted omics "
            "risk score with a non-negative weight."
        )
        if gaps := int(study.cohort.covariates.isna().sum().sum()):
            yield f"{gaps:,} missing covariate values got the training median or mix of categories."
    yield (
        f"Models were compared by {evaluation.verdict.measure}, with 95% intervals from the "
        "corrected resampled t-test (Nadeau and Bengio 2003)."
    )


def _findings(study: Study) -> Iterator[str]:
    if comparison := study.comparison.peek():
        yield (
            f"{len(comparison.candidates)} pipelines were screened on the same patients under the "
            f"{comparison.settings.protocol} protocol and tested against the best with Holm's "
            "correction; the best AUC was corrected for selection by bootstrapping patients."
        )
    if study.worth.peek():
        yield "A view's worth was the held-out score lost without it."
    if study.ranking.peek():
        yield (
            "Features were ranked by their correlation with the model's held-out omics score, "
            "averaged over the holdouts."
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
