"""What pages and the report say of a segmentation task."""

from collections.abc import Iterator

from ...presentation import Pictures, Presentation
from ...ranking.wording import listing
from ...report.colors import METHOD_COLOR, contour_legend, rater_color
from ...report.names import count
from ...results import Description
from .options import SegmentationOptions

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
    "false_alarm_rate": "the share of the regions that no rater drew in which the result has anything",
    "false_alarm_volume": "the size of what the result has in such a region",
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
OF_CONTOURS = {"msd", "asd", "rmsd", "hd95", "nsd"}


def present(description: Description) -> Presentation:
    options = SegmentationOptions.model_validate(description.format.options)
    return Presentation(
        instructions=" ".join(_instructions(description, options)),
        facts=_facts(options),
        definitions={key: text.format_map(description.format.options) for key, text in DEFINITIONS.items()},
        methods=[" ".join(_scoring(description, options)), " ".join(_measurements(description, options))],
        failure="the result agrees with no rater's",
        measurements=options.measurements,
        pictures=_pictures(description),
    )


def _instructions(description: Description, options: SegmentationOptions) -> Iterator[str]:
    cases = count(len(description.format.cases), "case")
    yield f"Send a zip with one mask for each of the {cases}, named after it."
    if options.labels:
        values = [f"{value} for {name}" for name, value in options.labels.items()]
        yield f"Label values: {', '.join(values)}, 0 for the background."
    if options.measurements and options.measurements_from == "table":
        yield f"Add `measurements.csv` with the columns case, {', '.join(options.measurements)}, in mm."


def _facts(options: SegmentationOptions) -> list[tuple[str, str]]:
    structures = ", ".join(f"{name} = {value}" for name, value in options.labels.items())
    return [("Structures", structures), ("Measurements", ", ".join(options.measurements))]


def _pictures(description: Description) -> Pictures:
    raters = [f"{rater} in {rater_color(index)[0]}" for index, rater in enumerate(sorted(description.raters))]
    method = f"The method's contour is solid {METHOD_COLOR[0]}."
    slices = {}
    for case, layout in description.format.details["layouts"].items():
        if len(layout["shape"]) == 3:
            slices[case] = layout["shape"][0]
    return Pictures(
        legend=contour_legend(description.raters),
        caption=f"{method} The reference is dashed: {listing(raters)}.",
        slices=slices,
    )


def _delineated(raters: dict[str, int]) -> str:
    who = f"{len(raters)} raters" if len(raters) > 1 else "one rater"
    most = max(raters.values(), default=1)
    if most == 1:
        return f"The reference is delineated by {who}."
    times = "twice" if most == 2 else f"{most} times"
    if min(raters.values()) < most:
        times = f"up to {times}"
    if len(raters) > 1:
        times += " each"
    return f"The reference is delineated by {who}, {times}."


def _scoring(description: Description, options: SegmentationOptions) -> Iterator[str]:
    raters = description.raters
    yield _delineated(raters)
    if OF_CONTOURS & set(options.metrics):
        yield (
            "Contour distances are in millimeters, from each contour pixel to the nearest one on the other "
            "contour, with both directions pooled."
        )
    levels = []
    if any(repeats > 1 for repeats in raters.values()):
        levels.append("each rater's repeats")
    if len(raters) > 1:
        levels.append("the raters")
    if len(options.labels) > 1:
        levels.append(f"the {len(options.labels)} labels")
    if levels:
        yield f"A case's value is the average over {listing(levels, 'and then over')}."
    yield (
        "A result that agrees with none of a case's delineations is a failure. Failures are listed "
        "separately and left out of the descriptive statistics, but not out of the ranking, where they count "
        "with 0 for a region metric and the image's diagonal for a distance."
    )
    if len(raters) > 1 and {"sensitivity", "specificity"} & set(options.metrics):
        yield "Between two raters, sensitivity and specificity take the first as the reference."
    if options.empty:
        yield EMPTY[options.empty]


def _measurements(description: Description, options: SegmentationOptions) -> Iterator[str]:
    names = options.measurements
    if not names:
        return
    spelled = listing([f"{MEASUREMENTS[name]} ({name})" if name in MEASUREMENTS else name for name in names])
    if options.measurements_from == "masks":
        yield f"Each submitted mask is measured for {spelled}."
        if {"HC", "AC"} & set(names):
            formula = "the perimeter" if options.true_perimeter else "π times the mean of the two diameters"
            yield f"A circumference is {formula} of the fitted ellipse."
    else:
        yield f"Teams report their own {spelled} for each case."
    several = len(description.measurements.keys() - {"all"}) > 1
    yield (
        "Agreement follows Bland and Altman: the bias and standard deviation (SD) of expert "
        "minus method, with limits of agreement at 1.96 SD"
        + (", against each expert's mean and against the mean of all experts." if several else ".")
    )
