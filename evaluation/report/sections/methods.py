"""The methods text, written from the settings that the task was really scored and ranked with."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from evaluation.ranking import wording
from evaluation.ranking.records import ALPHA, Uncertainty
from evaluation.ranking.wording import listing

from ..blocks import count
from ..document import Block, Paragraph
from ..names import in_order, words
from ..study import Study

DEFINITIONS = {
    "jaccard": "the overlap of result and delineation divided by their union",
    "sensitivity": "the share of the delineation that the result covers",
    "specificity": "the share of the background that the result leaves out",
    "dice": "twice the overlap divided by the sum of the two sizes",
    "msd": "the maximum symmetric contour distance (Hausdorff distance)",
    "asd": "the average symmetric contour distance",
    "rmsd": "the root mean square symmetric contour distance",
    "hd95": "the 95th percentile of the contour distances",
    "nsd": "the share of contour points within {nsd_tolerance_mm} mm of the other contour",
    "rmse": "the root mean square error over all pixels of an image, averaged over the images",
    "worst_roi_rmse": "the largest RMSE in any {roi}×{roi} pixel region of interest (ROI) of any image",
    "mae": "the mean absolute error of an image, averaged over the images",
    "psnr": "the peak signal-to-noise ratio of an image, averaged over the images",
    "ssim": "the structural similarity of an image, averaged over the images",
}
MEASUREMENTS = {
    "BPD": "biparietal diameter",
    "OFD": "occipito-frontal diameter",
    "HC": "head circumference",
    "APAD": "anteroposterior abdominal diameter",
    "TAD": "transverse abdominal diameter",
    "AC": "abdominal circumference",
    "FL": "femur length",
    "CRL": "crown-rump length",
}
EMPTY = {
    "perfect": "Where no rater drew a region, a blank result gets the best value and any other the worst.",
    "skip": "A region that no rater drew is left out of the means. Anything drawn there is a false alarm.",
}
DISTANCES = {"msd", "asd", "rmsd", "hd95", "nsd"}
MOST_STRATA = 12


def methods(study: Study) -> Iterator[Block]:
    for part in chain(_data(study), _scoring(study)), _measurements(study), _ranking(study):
        if text := " ".join(part):
            yield Paragraph(text)


def _data(study: Study) -> Iterator[str]:
    description = study.description
    yield f"Each entry is evaluated on {count(len(study.cases), 'case')}."
    for column, by_case in sorted(description.strata.items()):
        levels = Counter(by_case.values())
        if len(levels) <= MOST_STRATA:
            sizes = [f"{level} (n = {levels[level]:,})" for level in in_order(levels)]
            yield f"The cases are grouped by {words(column)}: {listing(sizes)}."
    if raters := description.raters:
        fewest, most = min(raters.values()), max(raters.values())
        times = {1: "once", 2: "twice"}.get(most, f"{most} times")
        who, each = (f"{len(raters)} raters", " each") if len(raters) > 1 else ("one rater", "")
        repeats = f", {'up to ' if fewest < most else ''}{times}{each}" if most > 1 else ""
        yield f"The reference is delineated by {who}{repeats}."


def _scoring(study: Study) -> Iterator[str]:
    kind, options, raters = study.snapshot.kind, study.snapshot.options, study.description.raters
    if kind not in ("segmentation", "reconstruction"):
        yield f"The {kind} evaluator gives {listing([wording.heading(metric) for metric in study.metrics])}."
        return
    for metric in study.metrics:
        if definition := DEFINITIONS.get(metric.key):
            yield f"{metric.label} is {definition.format_map(options)}."
    if (threshold := options.get("roi_truth_above")) is not None:
        yield f"Only ROIs in which the truth somewhere exceeds {threshold:g} count."
    if DISTANCES & {metric.key for metric in study.metrics}:
        yield (
            "Contour distances are in millimeters, from each contour pixel to the nearest one on the other "
            "contour, with both directions pooled."
        )
    levels = ["each rater's repeats"] * any(n > 1 for n in raters.values()) + ["the raters"] * (
        len(raters) > 1
    )
    levels += [f"the {len(options['labels'])} labels"] if len(options.get("labels") or ()) > 1 else []
    if levels:
        yield f"A case's value is the average over {listing(levels, 'and then over')}."
    if kind == "segmentation":
        yield (
            "A result that agrees with none of a case's delineations is a failure. Failures are listed "
            "separately and left out of the descriptive statistics, but not out of the ranking."
        )
    if options.get("empty") in EMPTY:
        yield EMPTY[options["empty"]]


def _measurements(study: Study) -> Iterator[str]:
    options = study.snapshot.options
    if study.snapshot.kind != "segmentation" or not (names := options.get("measurements")):
        return
    spelled = listing([f"{MEASUREMENTS[name]} ({name})" if name in MEASUREMENTS else name for name in names])
    if options.get("measurements_from") == "masks":
        yield f"Each submitted mask is measured for {spelled}."
        if {"HC", "AC"} & set(names):
            perimeter = options.get("circumference") == "perimeter"
            formula = "the perimeter" if perimeter else "π times the mean of the two diameters"
            yield f"A circumference is {formula} of the fitted ellipse."
    else:
        yield f"Teams report their own {spelled} for each case."
    several = len(study.description.measurements.keys() - {"all"}) > 1
    yield (
        "Agreement follows Bland and Altman: the bias and standard deviation (SD) of expert "
        "minus method, with limits of agreement at 1.96 SD"
        + (", against each expert's mean and against the mean of all experts." if several else ".")
    )


def _ranking(study: Study) -> Iterator[str]:
    snapshot = study.snapshot
    yield snapshot.statement
    if snapshot.kind == "segmentation":
        yield "That value is 0 for a region metric and the image's diagonal for a distance."
    if snapshot.ranking.uncertainty and len(study.ranked) > 1:
        yield from _uncertainty(study, snapshot.ranking.uncertainty)
    yield f"The analysis uses challenge-platform, with version {snapshot.evaluator_version} of its evaluator."


def _uncertainty(study: Study, uncertainty: Uncertainty) -> Iterator[str]:
    units = "patients" if study.description.patients else "cases"
    within = ", within each class" if study.description.classes else ""
    seed = "a secret seed" if study.snapshot.is_sealed else f"seed {study.rule.seed}"
    yield (
        f"Stability is assessed by ranking {uncertainty.resamples:,} bootstrap resamples of the "
        f"{units}{within} ({seed}), the same for all entries."
    )
    if study.rule.ties == "statistical":
        yield "Which pairs of entries tie is held fixed across them."
    if len(uncertainty.by_bootstrap) < len(study.rule.metrics):
        yield (
            f"Pairs of entries are compared by one-sided Wilcoxon signed-rank tests (normal approximation) "
            f"at a family-wise level of {ALPHA}, with Holm's adjustment over all ordered pairs."
        )
    if uncertainty.by_bootstrap:
        labels = listing([study.metric(key).label for key in uncertainty.by_bootstrap])
        yield (
            f"By {labels}, one entry is significantly better than another if the paired bootstrap's 95% "
            "interval of their difference excludes 0, with no adjustment for the number of pairs."
        )
