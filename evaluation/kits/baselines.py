"""The baseline methods by name. A method's code loads only when it runs, so listing them is quick."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from .workers import Workers

if TYPE_CHECKING:
    from ..problems import Problem


@dataclass(frozen=True)
class Baseline:
    task: str
    function: str  # in the kit's `methods`
    description: str

    @property
    def is_ct(self) -> bool:
        return self.task == "reconstruction"

    @property
    def suffixes(self) -> tuple[str, ...]:
        """What the name of its submission may end in."""
        return (".npy.gz", ".npy") if self.is_ct else (".zip",)

    def run(self, data: Path, out: Path, workers: Workers) -> list["Problem"]:
        """Write a submission, and return any warnings about the data."""
        if self.is_ct:
            from .ct import entry, methods

            entry.write_entry(entry.Sinograms(data), getattr(methods, self.function), out, workers)
            return []
        from .ultrasound.entry import Scans, write_entry

        scans = Scans(data)
        write_entry(
            scans, resolve_name(f"{__package__}.ultrasound.methods.{self.function}"), self.task, out, workers
        )
        return scans.warnings


BASELINES = {
    "fbp": Baseline("reconstruction", "fbp", "Filtered back-projection"),
    "least-squares": Baseline("reconstruction", "least_squares", "Non-negative least squares"),
    "tv": Baseline("reconstruction", "tv", "Total-variation minimization"),
    "tv-deblur": Baseline("reconstruction", "tv_deblur", "Total variation of the unsmoothed tissues"),
    "head-dog": Baseline("head", "dog:segment", "Difference of Gaussians along an ellipse"),
    "head-csp": Baseline("head", "csp:segment", "Circular shortest paths"),
    "femur-entropy": Baseline("femur", "femur:segment", "Entropy threshold and morphology"),
    "femur-edges": Baseline("femur", "femur:by_edges", "Long horizontal edges"),
    "abdomen-dog": Baseline("abdomen", "dog:segment", "The head's method, on the skin"),
    "abdomen-csp": Baseline("abdomen", "csp:segment", "The head's method, on the skin"),
    "fetus-csp": Baseline("whole-fetus", "fetus:segment", "A closed path along the edge of the fluid"),
}
