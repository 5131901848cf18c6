"""Reading one case of a segmentation reference: its layout, its spacing and its delineations."""

from dataclasses import dataclass

import numpy as np

from ...formats.arrays import Layout, arrangement, check_size, open_array
from ...formats.files import File
from ...formats.masks import open_mask, read_mask
from ...formats.stored import Stored, shape_text
from ...metrics.outlines import fill_outline, looks_like_outline, outline_ellipse
from ...metrics.regions import Region
from ...problems import Findings, refusal
from .delineations import Delineation, warn_if_inverted
from .index import Index
from .options import SegmentationOptions


@dataclass
class Case:
    layout: Layout
    spacing: tuple[float, ...]
    raters: dict[str, list[Delineation]]

    @property
    def delineations(self) -> list[Delineation]:
        return [delineation for repeats in self.raters.values() for delineation in repeats]

    @property
    def nbytes(self) -> int:
        return sum(region.nbytes for delineation in self.delineations for region in delineation.regions)


def read_case(name: str, index: Index, options: SegmentationOptions, findings: Findings) -> Case | None:
    """None if the case has problems, which go to `findings`."""
    before = len(findings.problems)
    sources = index.sources[name]
    files = [source for repeats in sources.values() for source in repeats if isinstance(source, File)]
    headers: dict[File, Stored] = {}
    for file in files:
        with findings.collecting():
            headers[file] = open_mask(file)
    if not sources or files and not headers:
        return None

    with findings.collecting():
        layout = _layout(name, list(headers.values()), index.images.get(name), findings)
        spacing = (1.0,) * len(layout.shape)  # only to find the masks' problems, if the real one is refused
        with findings.collecting():
            spacing = _spacing(name, layout, index, findings)
        if (
            len(layout.shape) == 3
            and options.measurements
            and (options.measurements_from == "masks" or index.measurements is None)
        ):
            findings.refuse("Measurements are derived only from 2-D masks.", "task.toml")
        case = Case(layout, spacing, {rater: [] for rater in sources})
        for rater, repeats in sources.items():
            for source in repeats:
                if not isinstance(source, File):
                    case.raters[rater].append(Delineation.of_ellipse(source, layout.shape, spacing))
                elif source in headers:
                    with findings.collecting():
                        case.raters[rater].append(_delineation(headers.pop(source), case, options, findings))
        if len(findings.problems) == before:
            return case
    return None


def _layout(name: str, masks: list[Stored], image: File | None, findings: Findings) -> Layout:
    """That of the first mask. Ellipses have none, and take the image's."""
    if not masks and not image:
        raise refusal(
            f"Case {name} needs an image, which gives its ellipses a size.", expected=f"images/{name}.png"
        )
    if masks:
        # Where raters differ, blame the odd one out.
        shapes = [sorted(mask.shape) for mask in masks]
        stored = max(masks, key=lambda mask: shapes.count(sorted(mask.shape)))
        layout = Layout.of(stored)
    elif image:
        stored = _open_image(image, 2)
        layout = Layout.of(stored)
    if len(layout.shape) not in ((2, 3) if masks else (2,)):
        raise refusal("The image has the wrong number of axes.", stored.name, found=shape_text(stored.shape))
    for header in masks or [stored]:
        check_size(header, layout.shape)
    if masks and image:
        with findings.collecting():
            _check_image(_open_image(image, len(layout.shape)), layout)
    return layout


def _open_image(file: File, axes: int) -> Stored:
    stored = open_array(file)
    if file.kind == "dicom" and axes == 2:  # of a clip, the first frame stands for the case
        stored.shape = stored.shape[-2:]
    return stored


def _check_image(image: Stored, layout: Layout) -> None:
    """A mask of another size than its image was resized, and the image's spacing would not hold for it."""
    if image.grid and layout.grid:
        arrangement(image, layout)
    elif layout.shape not in (image.shape, image.shape[::-1] if image.x_first else None):
        raise refusal(
            "The image and its masks differ in size.",
            image.name,
            shape_text(layout.shape),
            shape_text(image.shape),
        )


def _spacing(name: str, layout: Layout, index: Index, findings: Findings) -> tuple[float, ...]:
    axes = len(layout.shape)
    image = index.images.get(name)
    listed = index.listed.spacing.get(name)
    if listed:
        if len(listed) < axes:
            raise refusal(f"Case {name} is a volume, and needs slice_mm too.", "cases.csv")
        own = layout.grid.spacing if layout.grid and not layout.grid.is_placeholder else listed[-axes:]
        if not np.allclose(listed[-axes:], own, rtol=0.01):
            findings.warn("The spacing in cases.csv is used, though the masks' headers give another.", name)
        return listed[-axes:]
    if image and image.kind == "dicom" and axes == 2:
        from ...formats.dicom import calibration

        spacing = calibration(image, findings)
        if spacing:
            return spacing
    grid = layout.grid
    if image and not grid:
        pictured = Layout.of(open_array(image))
        if pictured.shape == layout.shape:
            grid = pictured.grid
    if not grid:
        raise refusal(
            f"Case {name} has no pixel spacing, and none is ever assumed.",
            image.name if image else "",
            "pixel_mm in cases.csv, or a calibrated image",
        )
    columns = "pixel_mm and slice_mm" if axes == 3 else "pixel_mm"
    if grid.unknown_unit:
        raise refusal(
            f"The header of case {name} gives lengths in a unit that is not known, and none is ever assumed.",
            expected=f"a unit such as mm or µm, or {columns} in cases.csv",
            found=grid.unknown_unit,
        )
    if grid.is_placeholder:  # an image with another grid has been refused by now
        findings.warn(
            "The header gives 1 mm pixels at the origin, as programs also write when they know no spacing. "
            f"If that is wrong, give {columns} in cases.csv.",
            name,
        )
    if grid.is_sheared:
        raise refusal(
            f"The axes of case {name} are not at right angles, which would distort distances. Resample it, "
            f"or give {columns} in cases.csv to score it as if they were."
        )
    return grid.spacing


def _delineation(stored: Stored, case: Case, options: SegmentationOptions, findings: Findings) -> Delineation:
    advice = "If the values are labels, list them as labels in task.toml."
    mask = read_mask(stored, case.layout, options.labels.values(), findings, advice)
    delineation = Delineation.of_mask(mask, case.spacing, options)
    warn_if_inverted(delineation, mask, stored.name, findings)
    if delineation.is_blank:
        findings.warn("The mask is blank, so only a blank result agrees with it.", stored.name)
    if not options.expects_solid_masks:
        return delineation

    for label, region in enumerate(delineation.regions):
        if not region.area or not (options.outlines or looks_like_outline(region)):
            continue
        could_be_ellipse = mask.ndim == 2 and not options.labels
        ellipse = outline_ellipse(region) if could_be_ellipse else None
        if ellipse:
            if not options.outlines:
                findings.warn(
                    "The mask outlines an ellipse, and was filled. Set outlines = true in task.toml to "
                    "confirm this, or false to score the line itself.",
                    stored.name,
                )
            return Delineation.of_ellipse(ellipse, mask.shape, case.spacing)
        if not options.outlines:
            raise refusal(
                "The mask looks like an outline. Set outlines = true in task.toml to fill it, or false to "
                "score it as it is.",
                stored.name,
            )
        filled = Region(fill_outline(region.mask()), case.spacing)
        delineation.regions[label] = filled
        if looks_like_outline(filled):
            raise refusal("The outline is open and follows no ellipse, so it cannot be filled.", stored.name)
        if filled.area == region.area:
            findings.warn("The mask encloses nothing, and is scored as it is.", stored.name)
    return delineation
