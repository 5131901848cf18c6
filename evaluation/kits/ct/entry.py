"""From a stack of sinograms to a submission: a stack of images."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ...formats import limits
from ...formats.archives import names_of, open_files
from ...formats.arrays import Layout, is_image
from ...formats.names import base_name
from ...formats.stacks import Stack, numbered, open_gray, read_images
from ...formats.stored import shape_text
from ...problems import Findings, refusal
from ..workers import Workers
from .scanner import SIZE, VIEWS, Scanner
from .stacks import write_stack

Method = Callable[[Scanner, np.ndarray], np.ndarray]


class Sinograms:
    """One stack: a file, or the only one with "sinogram" in its name in a folder or an archive."""

    def __init__(self, data: Path) -> None:
        files = open_files(data)
        arrays = list(files) if files.lone else [file for file in files if is_image(file, pictures=False)]
        stacks = [file for file in arrays if "sinogram" in base_name(file.name).casefold()] or arrays
        if len(stacks) != 1:
            raise refusal("Name one stack of sinograms.", files.name, found=names_of(stacks or files))
        files[:] = stacks
        self._files = files

        shape = open_gray(stacks[0], limits.CASE_BYTES).shape
        # A stack of images must not pass for one of sinograms, so only this scanner's proportions will do.
        shapes = {(size * VIEWS // SIZE, 2 * size) for size in range(32, SIZE + 1, 16)}
        if len(shape) > 3 or shape[-2:] not in shapes:
            wanted = f"cases × {VIEWS} views × {2 * SIZE} elements, or both smaller in proportion"
            raise refusal(
                "These are not sinograms of this scanner.", stacks[0].name, wanted, shape_text(shape)
            )
        self.count = shape[0] if len(shape) == 3 else 1
        if self.count > limits.CASES:
            raise refusal(
                "There are too many cases.", stacks[0].name, f"at most {limits.CASES:,}", f"{self.count:,}"
            )
        self.scanner = Scanner(shape[-1] // 2, shape[-2])
        for _ in self:  # a damaged file is refused now, not after minutes of work
            pass

    def __iter__(self) -> Iterator[np.ndarray]:
        findings = Findings()
        layout = Layout((self.scanner.views, self.scanner.elements))
        for _, sinogram in read_images(self._files, Stack(numbered(self.count), layout), findings):
            yield sinogram.astype(np.float32)
        findings.raise_if_refused()


def write_entry(sinograms: Sinograms, method: Method, out: Path, workers: Workers) -> None:
    scanner = sinograms.scanner
    workers.expect(sinograms.count)
    with write_stack(out, (sinograms.count, scanner.size, scanner.size)) as add:
        for image in workers.map(partial(method, scanner), sinograms):
            add(image)
