"""References and submissions for the scoring tests, written as users' libraries write them."""

import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from evaluation import Refused, check, open_reference

SHAPE = (40, 56)
CASES = ["case1", "case2", "case10"]


def blob(shift=0, shape=SHAPE):
    """An L, which no flip or turn maps onto itself."""
    mask = np.zeros(shape, bool)
    mask[8 + shift : 30, 10 : 22 + shift] = mask[22:30, 10 : 36 - shift] = True
    return mask


def encoded(image, format="PNG", **options):
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image * np.uint8(255) if image.dtype == bool else image)
    return written(lambda file: image.save(file, format, **options))


def written(save):
    data = io.BytesIO()
    save(data)
    return data.getvalue()


def npy(array):
    return written(lambda file: np.save(file, array))


def through(path, save):
    """The bytes of a file that a library writes only by its path."""
    save(str(path))
    return path.read_bytes()


def folder(path, files):
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def segmentation_files(options=""):
    return {
        "task.toml": f'kind = "segmentation"\n{options}',
        "cases.csv": "case,row_mm,column_mm\n" + "".join(f"{case},0.5,0.25\n" for case in CASES),
        **{f"masks/a/{case}.png": encoded(blob()) for case in CASES},
    }


def result_masks():
    return {case: blob(shift) for shift, case in enumerate(CASES, 1)}


def result_files():
    return {f"{case}.png": encoded(mask) for case, mask in result_masks().items()}


class Task:
    """A reference on disk. Every submission also goes through the format check, which must agree."""

    def __init__(self, path, files):
        self.path = path
        self.evaluator = open_reference(folder(path / "reference", files))
        self.description = self.evaluator.describe()
        # As a team gets it
        self.format = type(self.description.format).model_validate_json(
            self.description.format.model_dump_json()
        )

    def upload(self, submission):
        """Under a name that says nothing, as on the site."""
        (self.path / "upload").write_bytes(zipped(submission) if isinstance(submission, dict) else submission)
        return self.path / "upload"

    def score(self, submission):
        path = self.upload(submission)
        result = self.evaluator.score(path)
        assert check(self.format, path) == result.warnings
        return result

    def refusal(self, submission):
        path = self.upload(submission)
        with pytest.raises(Refused) as scoring:
            self.evaluator.score(path)
        with pytest.raises(Refused) as checking:
            check(self.format, path)
        assert scoring.value.problems == checking.value.problems
        return str(scoring.value)


def reference_refusal(path, files):
    with pytest.raises(Refused) as refused:
        open_reference(folder(path / "reference", files)).describe()
    return str(refused.value)


def reconstruction_task(path, truth, options="roi = 3", **files):
    return Task(path, {"task.toml": f'kind = "reconstruction"\n{options}', "truth.npy": npy(truth), **files})


def said(problems):
    return "\n".join(map(str, problems))


def dicom(pixels, regions=(), **headers):
    from pydicom import Dataset, uid

    dataset = Dataset()
    dataset.SOPClassUID = uid.UltrasoundImageStorage
    dataset.set_pixel_data(pixels, "MONOCHROME2", 8 * pixels.itemsize)
    dataset.update(headers)
    if regions:
        dataset.SequenceOfUltrasoundRegions = [Dataset() for _ in regions]
        for item, region in zip(dataset.SequenceOfUltrasoundRegions, regions, strict=True):
            item.update(region)
    return written(lambda file: dataset.save_as(file, enforce_file_format=True))


def nifti(array, affine=None, version=1):
    import nibabel

    return getattr(nibabel, f"Nifti{version}Image")(array, np.eye(4) if affine is None else affine).to_bytes()


def by_itk(path, image, compress=False):
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(image) if isinstance(image, np.ndarray) else image
    return through(path, lambda name: sitk.WriteImage(image, name, compress))
