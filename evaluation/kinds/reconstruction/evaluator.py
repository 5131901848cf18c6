"""Images compared with their truth, pixel by pixel."""

import gzip
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...evaluator import Evaluator
from ...formats import limits
from ...formats.archives import Files, names_of, warn_of_unused
from ...formats.arrays import Layout, check_size, is_image
from ...formats.cases import CaseList, read_case_list
from ...formats.files import Scratch
from ...formats.names import ARRAY_SUFFIXES, check_case_names, counted, stem
from ...formats.stacks import Stack, numbered, open_gray, read_images
from ...formats.stored import shape_text
from ...metrics.comparer import SSIM_WINDOW, Comparer, WorstRoi
from ...metrics.images import worst_roi
from ...presentation import Presentation
from ...problems import Findings, Problem, blaming_reference, refusal
from ...results import Description, Format, Result, Roi
from ...views import View
from .options import METRICS, SMALLEST_RANGE, ReconstructionOptions
from .presenting import present
from .setup import ReconstructionSetup

if TYPE_CHECKING:
    from ...report.document import Block
    from ...report.study import Study

CASES_FOR_STATISTICAL_TIES = 10


class Reconstruction(Evaluator):
    kind = "reconstruction"
    version = "1"
    Options = ReconstructionOptions
    Setup = ReconstructionSetup
    protocols = Path(__file__).parent / "protocols"
    options: ReconstructionOptions

    def __init__(self, options: ReconstructionOptions, files: Files) -> None:
        super().__init__(options, files)
        self._findings = Findings()
        self._cases = CaseList()
        with self._findings.collecting():
            self._cases = read_case_list(files, self._findings)
        with self._findings.collecting():
            self._find_truth()
            warn_of_unused(files, [*self._truth, files.table("cases")], self._findings)
            if self._findings.problems:
                self.prepare()  # to name the other problems too
        self._findings.raise_if_refused()

    def _find_truth(self) -> None:
        whole = self.files.named("truth", ARRAY_SUFFIXES)
        self._truth = Files([whole] if whole else filter(is_image, self.files.under("truth")))
        if not self._truth:
            raise refusal(
                "The truth is missing.", expected="truth.npy, or a folder truth", found=names_of(self.files)
            )
        stored = open_gray(self._truth[0], limits.REFERENCE_BYTES if whole else limits.CASE_BYTES)
        # A volume's slices run along its last axis, unless nibabel wrote a bare array as it is.
        is_volume = stored.grid is not None and not stored.grid.is_nibabel_default
        layout = Layout.of(stored) if is_volume else Layout(stored.shape, stored.grid)
        if whole and len(layout.shape) == 3:
            count = layout.shape[0]
            image = Layout(layout.shape[1:])
            grid = layout.grid
            rows, columns = image.shape
            if count == rows and rows != columns and len(self._cases.names) != count:
                raise refusal(
                    f"This reads as {count} images of {shape_text(image.shape)}, so the cases seem to lie "
                    "along another axis. Reorder the axes or, if it is right, list the cases in cases.csv.",
                    stored.name,
                )
        elif len(layout.shape) == 2:
            count = len(self._truth)
            image = layout if is_volume else Layout(layout.shape)
            grid = None
        else:
            wanted = "cases × rows × columns" if whole else "rows × columns"
            raise refusal(
                "The truth has the wrong number of axes.", stored.name, wanted, shape_text(stored.shape)
            )
        check_size(stored, image.shape)
        if count > limits.CASES or count * image.pixels * stored.dtype.itemsize > limits.REFERENCE_BYTES:
            most = f"at most {limits.CASES:,} cases and {limits.in_words(limits.REFERENCE_BYTES)}"
            raise refusal("The truth is too large.", stored.name, most, shape_text(stored.shape))

        cases = self._cases.names
        if not cases:
            cases = numbered(count) if whole else [stem(file.name) for file in self._truth]
            check_case_names(cases, "truth", self._findings)
        elif len(cases) != count:
            raise refusal("It must list one case for each image.", "cases.csv", str(count), str(len(cases)))
        self._stack = Stack(cases, image, grid)
        for key, size in (("worst_roi_rmse", self.options.roi), ("ssim", SSIM_WINDOW)):
            if key in self.options.metrics and size > min(image.shape):
                self._findings.refuse(
                    f"The {size}×{size} window of {key} does not fit the images.",
                    stored.name,
                    "larger images, as cases × rows × columns",
                    shape_text(stored.shape),
                )

    def prepare(self) -> Description:
        # A plain copy spares each submission from inflating, reordering and checking the truth again.
        self._copy = Scratch()
        self._places = {}
        ranges = {}
        options = self.options
        findings = self._findings
        highest = -np.inf
        for case, truth in read_images(self._truth, self._stack, findings):
            self._places[case] = self._copy.tell(), truth.dtype
            self._copy.write(np.ascontiguousarray(truth).data)
            high = float(truth.max())
            highest = max(highest, high)
            ranges[case] = options.data_range or high - float(truth.min())
        flat = [case for case, span in ranges.items() if span < SMALLEST_RANGE]
        if flat and {"psnr", "ssim"} & set(options.metrics):
            findings.refuse(
                f"PSNR and SSIM need data_range, because the truth is constant in {counted(flat)}.",
                "task.toml",
            )
        if ranges and options.roi_truth_above is not None and highest <= options.roi_truth_above:
            findings.refuse("No pixel of the truth exceeds roi_truth_above.", "task.toml")
        findings.raise_if_refused()

        rank_by = "rmse" if "rmse" in options.metrics else options.metrics[0]
        return Description(
            format=self.format(self._stack.cases, **self._stack.to_json()),
            metrics=[
                METRICS[key].model_copy(update={} if key in ("psnr", "ssim") else {"unit": options.unit})
                for key in options.metrics
            ],
            rank_by=rank_by,
            tie_breakers=["worst_roi_rmse"] if "worst_roi_rmse" in set(options.metrics) - {rank_by} else [],
            statistical_ties=len(self._stack.cases) >= CASES_FOR_STATISTICAL_TIES,
            spacing={case: list(spacing) for case, spacing in self._cases.spacing.items()},
            strata=self._cases.strata,
            warnings=findings.warnings,
        )

    @classmethod
    def pixels(cls, format: Format) -> int:
        return Stack.from_json(format.cases, format.details).pixels

    @classmethod
    def check(cls, format: Format, submission: Files) -> list[Problem]:
        findings = Findings()
        for _ in _submitted(format, submission, findings):
            pass
        return findings.warnings

    def evaluate(self, submission: Files) -> Result:
        options = self.options
        findings = Findings()
        comparer = Comparer(self._stack.image.shape)
        cases = {}
        windows = {}
        for case, result in _submitted(self.prepared.format, submission, findings):
            cases[case], windows[case] = comparer.compare(
                result,
                self._copied(case),
                options.metrics,
                options.roi,
                options.roi_truth_above,
                options.data_range,
            )
        errors = {case: window.rmse if window else -1 for case, window in windows.items()}
        worst = max(errors, key=lambda case: errors[case])
        return self.result(cases, worst_roi=self._roi(worst, windows[worst]), warnings=findings.warnings)

    def find_truth_files(self) -> Files:
        return self._truth

    def iter_truth_arrays(self) -> Iterator[tuple[str, np.ndarray]]:
        return read_images(self._truth, self._stack, Findings())

    def _copied(self, case: str) -> np.ndarray:
        start, dtype = self._places[case]
        self._copy.seek(start)
        data = self._copy.read(self._stack.image.pixels * dtype.itemsize)
        return np.frombuffer(data, dtype).reshape(self._stack.image.shape)

    @classmethod
    def present(cls, description: Description) -> Presentation:
        return present(description)

    @classmethod
    def report_sections(cls, study: "Study") -> Mapping[str, Iterable["Block"]]:
        from .report import worst_rois

        if any(each.result.worst_roi for each in study.competitors):
            return {"Single cases": worst_rois(study)}
        return {}

    def case_view(self, case: str, submission: Files | None) -> View:
        from .view import ReconstructionView  # scoring needs no drawing libraries

        if case not in self._stack.cases:
            raise KeyError(case)

        def read(files: Files) -> np.ndarray:
            findings = Findings()
            found = dict(read_images(files, self._stack, findings, only=case))
            findings.raise_if_refused()
            return found[case].astype(np.float64)

        with blaming_reference():
            truth = read(self._truth)
        low = float(truth.min())
        high = float(truth.max())
        window = self.options.display_window or (low, high if high > low else low + 1)
        result = read(submission) if submission else None
        roi = None
        options = self.options
        if result is not None and "worst_roi_rmse" in options.metrics:
            roi = self._roi(case, worst_roi(result, truth, options.roi, options.roi_truth_above))
        return ReconstructionView(case, truth, window, options.unit, result, roi)

    def _roi(self, case: str, window: WorstRoi | None) -> Roi | None:
        return Roi(case=case, row=window.row, column=window.column, size=self.options.roi) if window else None

    @classmethod
    def write_example(cls, format: Format, folder: Path) -> Path:
        """All zeros."""
        layout = Layout.from_json(format.details)
        path = folder / "example.npy.gz"
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(format.cases), *layout.shape)}
        with gzip.GzipFile(path, "wb", mtime=0) as stream:
            np.lib.format.write_array_header_1_0(stream, header)
        # gzip members may follow one another, so one image is packed once and repeated.
        image = gzip.compress(bytes(4 * layout.pixels), mtime=0)
        with path.open("ab") as file:
            file.writelines(image for _ in format.cases)
        return path


def _submitted(format: Format, submission: Files, findings: Findings) -> Iterator[tuple[str, np.ndarray]]:
    for case, image in read_images(submission, Stack.from_json(format.cases, format.details), findings):
        if not findings.problems:
            yield case, image
    findings.raise_if_refused()
