"""An nnU-Net test set: oblong voxels, two simulated raters, and a label that some cases lack."""

import gzip
import json

import nibabel
import numpy as np

CASES = ["kidney_001", "kidney_002", "kidney_003", "kidney_004", "kidney_005", "kidney_006"]


def nifti(array):
    return gzip.compress(nibabel.Nifti1Image(array, np.diag([-0.8, -0.8, 3, 1])).to_bytes(), mtime=0)


def mask(number, depth=2):
    """Each structure of depth 4 is twice that of depth 2."""
    labels = np.zeros((30, 20, 8), np.uint8)
    labels[2 + number : 12 + number, 2:8, 1 : 1 + depth] = 1
    labels[4:8, 10:13, 1 : 1 + depth] = 2
    labels[20:24, 14:18, 1 : 1 + depth] = 3 * (number % 2)
    return labels


def files():
    made = {
        "dataset.json": json.dumps({"labels": {"background": 0, "kidney": 1, "tumor": 2, "cyst": 3}}),
        "labelsTr/kidney_100.nii.gz": nifti(mask(9)),
    }
    for number, case in enumerate(CASES):
        for channel in range(2):
            made[f"imagesTs/{case}_000{channel}.nii.gz"] = nifti(mask(number).astype("i2") * 50 + 7 + channel)
        made[f"labelsTs/{case}.nii.gz"] = nifti(mask(number))
        made[f"labelsTs_rater2/{case}.nii.gz"] = nifti(mask(number, depth=4))
    return {f"Dataset042_Kidney/{name}": content for name, content in made.items()}
