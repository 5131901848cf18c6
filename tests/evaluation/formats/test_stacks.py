import gzip
import pickle

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
from scipy.io import savemat

from evaluation.formats import stored
from tests.evaluation.files import (
    Task,
    by_itk,
    dicom,
    encoded,
    nifti,
    npy,
    reconstruction_task,
    reference_refusal,
    said,
    through,
    written,
    zipped,
)

TRUTH, RESULT = np.random.default_rng(0).integers(0, 100, (2, 12, 9, 9)).astype(np.float64)
TASK = 'kind = "reconstruction"\nroi = 3'


def hdf5(array, **options):
    def save(file):
        with h5py.File(file, "w") as root:
            root.create_dataset("results/images", data=array, **options)
            root["iterations"], root["losses"] = 5, [3.0, 2.0]

    return written(save)


def matlab_73(array, path):
    with h5py.File(path, "w", userblock_size=512) as root:
        root.create_dataset("recon", data=array.T, compression="gzip").attrs["MATLAB_class"] = "double"
    return b"MATLAB 7.3 MAT-file".ljust(512) + path.read_bytes()[512:]


def scaled_nifti(array):
    image = nibabel.Nifti1Image((2 * array + 20).astype(np.int16), np.eye(4))
    image.header.set_slope_inter(0.5, -10)
    return image.to_bytes()


def rescaled_dicom(array):
    return dicom((2 * array + 2048).astype(np.uint16), RescaleSlope=0.5, RescaleIntercept=-1024)


def tiff(array, **options):
    return written(lambda file: tifffile.imwrite(file, array, **options))


def mat(variables, **options):
    return written(lambda file: savemat(file, variables, **options))


STACKS = {
    "float32.npy": lambda a, _: npy(a.astype(np.float32)),
    "float16.npy": lambda a, _: npy(a.astype(np.float16)),
    "uint8.npy": lambda a, _: npy(a.astype(np.uint8)),
    "long double.npy": lambda a, _: npy(a.astype(np.longdouble)),
    "big-endian.npy": lambda a, _: npy(a.astype(">f8")),
    "Fortran.npy": lambda a, _: npy(np.asfortranarray(a, ">f4")),
    "channel.npy": lambda a, _: npy(a[:, None]),
    "last channel.npy": lambda a, _: npy(a[..., None]),
    "gzip.npy.gz": lambda a, _: gzip.compress(npy(a)),
    "plain.npz": lambda a, _: written(lambda file: np.savez(file, a)),
    "compressed.npz": lambda a, _: written(lambda file: np.savez_compressed(file, images=a)),
    "npz named.npy": lambda a, _: written(lambda file: np.savez(file, a)),
    "npz with settings.npz": lambda a, _: written(lambda file: np.savez(file, images=a, views=128)),
    "v6.mat": lambda a, _: mat({"x": a}),
    "v7.mat": lambda a, _: mat({"note": "text", "opts": {"a": 1}, "n": 3, "images": a}, do_compression=True),
    "v73.mat": matlab_73,
    "plain.h5": lambda a, _: hdf5(a),
    "chunked.h5": lambda a, _: hdf5(a[None], chunks=(1, 5, 4, 4), compression="gzip"),
    "nibabel.nii": lambda a, _: nifti(a),
    "version 2.nii": lambda a, _: nifti(a, version=2),
    "scaled.nii.gz": lambda a, _: gzip.compress(scaled_nifti(a)),
    "ITK.nii.gz": lambda a, path: by_itk(path, a),
    "ITK.mha": lambda a, path: by_itk(path, a, compress=True),
    "ITK.nrrd": lambda a, path: by_itk(path, a),
    "pages.tif": lambda a, _: tiff(a),
    "ImageJ.tif": lambda a, _: tiff(a.astype(np.float32), imagej=True),
    "deflated.tif": lambda a, _: tiff(a, compression="zlib", bigtiff=True),
    "big-endian LZW.tif": lambda a, _: tiff(a.astype(np.float32), compression="lzw", byteorder=">"),
    "predicted.tif": lambda a, _: tiff(a, compression="lzw", predictor=True),
    "frames.dcm": lambda a, _: rescaled_dicom(a),
}
SERIES = {
    "from 0": lambda a: {f"case{i}.npy": npy(image) for i, image in enumerate(a)},
    "from 1, padded": lambda a: {f"out/128views_{i:03}.tif": tiff(image) for i, image in enumerate(a, 1)},
    "backwards in the zip": lambda a: {f"{i + 4001}.npy": npy(a[i]) for i in reversed(range(len(a)))},
    "in folders": lambda a: {f"{i}/recon.mat": mat({"x": image}) for i, image in enumerate(a)},
    "DICOM without suffixes": lambda a: {f"IM{i}": rescaled_dicom(image) for i, image in enumerate(a)},
    "an npz of cases": lambda a: written(lambda file: np.savez(file, *a)),
    "with a preview": lambda a: {"a.npy": npy(a), "preview.png": encoded(a[0] > 0), "README.md": "Ours"},
}


@pytest.fixture
def task(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "TRANSPOSE_BYTES", 1000)  # so that even these files take several pieces
    monkeypatch.setattr(stored, "BLOCK_BYTES", 512)
    return reconstruction_task(tmp_path, TRUTH)


@pytest.mark.parametrize("form", STACKS)
def test_each_stack_gives_the_clean_result(task, tmp_path, form):
    data, clean = STACKS[form](RESULT, tmp_path / form), task.score(npy(RESULT))
    assert task.score(data) == clean
    assert task.score({f"results/{form}": data}) == clean
    assert np.array_equal(task.evaluator.view("7", task.upload(data)).result, RESULT[7])


@pytest.mark.parametrize("form", STACKS)
def test_each_stack_serves_as_the_truth_too(task, tmp_path, form):
    files = {"task.toml": TASK, "truth" + form[form.index(".") :]: STACKS[form](TRUTH, tmp_path / form)}
    assert Task(tmp_path / "other", files).score(npy(RESULT)) == task.score(npy(RESULT))


@pytest.mark.parametrize("form", SERIES)
def test_one_file_for_each_case(task, form):
    assert task.score(SERIES[form](RESULT)) == task.score(npy(RESULT))


def test_a_truth_of_named_files(task, tmp_path):
    files = {"task.toml": TASK} | {f"truth/p{i + 1}.npy": npy(image) for i, image in enumerate(TRUTH)}
    named = Task(tmp_path / "other", files)
    by_name = named.score({f"P{i + 1}_recon.npy": npy(image) for i, image in enumerate(RESULT)})
    assert by_name == named.score(npy(RESULT))
    assert by_name.cases["p10"] == task.score(npy(RESULT)).cases["9"]


def spoiled(*changes):
    array = RESULT.copy()
    for case, value in changes:
        array[case, 4, 4] = value
    return npy(array)


def without(*names):
    return {name: data for name, data in SERIES["from 0"](RESULT).items() if name not in names}


def external_hdf5(file):
    with h5py.File(file, "w") as root:
        root.create_dataset("x", RESULT.shape, "f8", external=[("elsewhere.bin", 0, RESULT.nbytes)])


def linked_hdf5(file):
    with h5py.File(file, "w") as root:
        root["x"] = h5py.ExternalLink("elsewhere.h5", "x")


def flipped_bit(data):
    return data[:-200] + bytes([data[-200] ^ 1]) + data[-199:]


@pytest.mark.parametrize(
    ("submission", "cause"),
    [
        (npy(RESULT.transpose(1, 2, 0)), "array.transpose(2, 0, 1) in NumPy, or permute(array, [3 1 2])"),
        (mat({"x": RESULT.transpose(1, 2, 0)}), "another order"),
        (nifti(RESULT.transpose(1, 2, 0)), "another order"),
        (npy(RESULT[:-1]), "expected 12×9×9 as cases × rows × columns, found 11×9×9"),
        (npy(RESULT[0]), "found 9×9"),
        (npy(RESULT.reshape(12, -1)), "found 12×81"),
        (spoiled((2, np.nan), (7, np.nan)), "NaN in 2 cases: 2, 7"),
        (spoiled((2, np.nan), (3, -np.inf)), "Infinity in case 3"),
        (spoiled((0, 1e200)), "beyond ±1e+50"),
        (npy(RESULT + 0j), "complex"),
        (mat({"x": RESULT + 1j}), "complex"),
        (npy(RESULT.astype(object)), "pickled objects"),
        (pickle.dumps(RESULT), "found pickle"),
        (npy(RESULT)[:-8], "cut short"),
        (gzip.compress(npy(RESULT))[:-4], "cut short"),
        (flipped_bit(zipped({"a.npy": npy(RESULT)}, 0)), "damaged"),
        (flipped_bit(mat({"x": RESULT}, do_compression=True)), "damaged"),
        (npy(RESULT) + npy(RESULT), "more values than its header says"),
        (mat({"a": RESULT, "b": RESULT}), "exactly one array of images. (found a, b)"),
        ({"fbp.npy": npy(RESULT), "ours.npy": npy(RESULT)}, "unclear which array"),
        (written(external_hdf5), "points to another file"),
        (written(linked_hdf5), "found none"),
        (without("case5.npy"), "11 files numbered 0 to 11, without 5"),
        (without("case11.npy"), "11 files numbered 0 to 10"),
        (without() | {"case03.npy": npy(RESULT[3])}, "more than one for 3"),
        ({"0.png": encoded(RESULT[0] > 0)}, "There is no array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(task, submission, cause):
    assert cause in task.refusal(submission)


def test_a_stray_array_draws_a_warning(task):
    assert "mean.npy: Ignored" in said(task.score(without() | {"mean.npy": npy(RESULT[0])}).warnings)


def test_a_stack_on_another_grid_is_not_scored(tmp_path):
    affine = np.diag([2.0, 1, -1, 1])
    task = Task(tmp_path, {"task.toml": TASK, "truth.nii": nifti(TRUTH.T, affine)})
    assert task.score(nifti(TRUTH.T, affine)).scores["rmse"] == 0
    assert "grid differs" in task.refusal(nifti(TRUTH.T, np.diag([2.0, 1, 1, 1])))
    mirrored = nibabel.Nifti1Image(TRUTH.T, affine).as_reoriented(np.array([[0, 1], [1, -1], [2, 1]]))
    assert "orientation differs" in task.refusal(through(tmp_path / "a.nii", mirrored.to_filename))


def test_a_scanner_s_volume_as_the_truth_has_its_slices_as_cases(task, tmp_path):
    affine = np.diag([-0.7, 0.7, 3, 1])
    volume = Task(tmp_path / "other", {"task.toml": TASK, "truth.nii": nifti(TRUTH.T, affine)})
    assert volume.score(nifti(RESULT.T, affine)) == task.score(npy(RESULT))
    assert "as nibabel loads them, it is array.T" in volume.refusal(npy(RESULT.T))


def test_a_truth_with_its_cases_last_is_refused_unless_they_are_listed(tmp_path):
    files = {"task.toml": TASK, "truth.mat": mat({"x": TRUTH.transpose(1, 2, 0)})}
    assert "reads as 9 images of 9×12" in reference_refusal(tmp_path, files)
    assert len(Task(tmp_path, files | {"cases.csv": "\n".join(["case", *"abcdefghi"])}).format.cases) == 9


def test_the_truth_is_held_to_the_same_rules(tmp_path):
    refusal = reference_refusal(
        tmp_path, {"task.toml": TASK + "0", "truth.npy": spoiled((1, np.nan), (2, np.inf))}
    )
    assert "NaN in case 1" in refusal and "Infinity in case 2" in refusal and "30×30 window" in refusal
