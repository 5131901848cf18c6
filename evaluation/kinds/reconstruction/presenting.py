"""What pages and the report say of a reconstruction task."""

from ...presentation import Pictures, Presentation
from ...report.names import count
from ...results import Description

DEFINITIONS = {
    "rmse": "the root mean square error over all pixels of an image, averaged over the images",
    "worst_roi_rmse": "the largest RMSE in any {roi}×{roi} pixel region of interest (ROI) of any image",
    "mae": "the mean absolute error of an image, averaged over the images",
    "psnr": "the peak signal-to-noise ratio of an image, averaged over the images",
    "ssim": "the structural similarity of an image, averaged over the images",
}
ERROR_MAPS = (
    "Blue is too low and red too high. Each error map has its own scale, clipped at its 99.9th percentile."
)


def present(description: Description) -> Presentation:
    options = description.format.options
    definitions = {key: text.format_map(options) for key, text in DEFINITIONS.items()}
    threshold = options.get("roi_truth_above")
    methods = []
    if threshold is not None:
        methods.append(f"Only ROIs in which the truth somewhere exceeds {threshold:g} count.")
    images = count(len(description.format.cases), "image")
    return Presentation(
        instructions=f"Send {images}: one stack, such as `.npy`, or a zip with a file for each case.",
        definitions=definitions,
        methods=methods,
        pictures=Pictures(caption=ERROR_MAPS),
    )
