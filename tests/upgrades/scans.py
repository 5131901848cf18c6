"""The tiny, made-up challenge that each recorded site holds: its bundle, and its teams' results."""

import io
import zipfile

import numpy as np

MANIFEST = """
format = 1
slug = "scans"
title = "Test Scans"
summary = "Made up for a test."
time_zone = "Europe/Amsterdam"
terms = "terms.md"
questions = ["Which method will you use?"]
images = ["logo.svg"]
pages = [{ title = "Overview", text = "Outline each **head**. ![Logo](images/logo.svg)" }]
awards = [{ title = "First prize", places = 1, certificate = true }, { title = "Invited talk", places = 2 }]
datasets = [
    { file = "training.txt", group = "Training", release_at = 2019-01-01T00:00:00Z },
    { file = "unreleased.txt", group = "Test", description = "Never for teams." },
]
"""
OPEN = 'max_submissions = 0\ncounts = "best"\nboard_audience = "public"\nown_scores = "at_once"'
BLIND = "note_required = true"
PHASES = {
    "ct": {"validation": OPEN, "test": BLIND},
    "heads": {"validation": OPEN, "test": BLIND},
    "lesions": {"test": BLIND},
    "grades": {"validation": OPEN},
}
IMAGES = np.arange(3 * 16 * 16).reshape(3, 16, 16) / 100


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def masks(widths, folder=""):
    """For the cases a to d, a bar that is 8 pixels high. A width of 0 leaves the case blank."""
    files = {}
    for case, width in zip("abcd", widths, strict=True):
        mask = np.zeros((16, 16), np.uint8)
        mask[4:12, 2 : 2 + width] = 1
        files[f"{folder}{case}.npy"] = npy(mask)
    return files


def grades(words):
    rows = [f"{case},{word}\n" for case, word in zip("abcd", words.split(), strict=True)]
    return "case,grade\n" + "".join(rows)


def reference(task, widths=(8, 6, 10, 0)):
    """In the segmentation tasks, no rater found anything in case d."""
    cases = "case,pixel_mm,site\na,0.5,north\nb,0.5,north\nc,0.5,south\nd,0.5,south\n"
    if task == "ct":
        return zipped({"task.toml": 'kind = "reconstruction"\nroi = 4', "truth.npy": npy(IMAGES)})
    if task == "grades":
        options = 'kind = "grading"\ngrades = ["low", "mid", "high"]'
        return zipped({"task.toml": options, "cases.csv": cases, "truth.csv": grades("low mid high mid")})
    files = {"task.toml": 'kind = "segmentation"', "cases.csv": cases}
    files |= masks(widths, "masks/first/")
    if task == "lesions":
        files |= masks((7, 0, 9, 0), "masks/second/")
    return zipped(files)


def results(task, recipe):
    """A file's name and content, from an error (ct), four grades, or four widths."""
    if task == "ct":
        return "results.npy", npy(IMAGES + recipe)
    if task == "grades":
        return "results.csv", grades(recipe).encode()
    return "results.zip", zipped(masks(recipe))


def bundle():
    files = {
        "terms.md": "Do not pass the data on.",
        "logo.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
        "training.txt": "Training data.",
        "unreleased.txt": "Test data.",
    }
    manifest = MANIFEST
    for task, phases in PHASES.items():
        files[f"{task}.zip"] = reference(task)
        manifest += f'[[tasks]]\ntitle = "{task.title()}"\n'
        for name, rules in phases.items():
            manifest += f'[[tasks.phases]]\ntitle = "{name.title()}"\nreference = "{task}.zip"\n{rules}\n'
    return zipped(files | {"challenge.toml": manifest})
