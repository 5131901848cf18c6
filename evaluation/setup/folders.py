"""An upload's images in groups, such as one rater's masks, wherever the files lie."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..formats.archives import Files
from ..formats.arrays import is_image
from ..formats.files import File
from ..formats.names import stem
from ..problems import refusal
from .questions import Question

MAX_GROUPS = 40
ROLE = "folder:"  # and the group's name: the key of its question

Placed = list[tuple[str, File]]  # each file with the name that tells its case


@dataclass
class Group:
    name: str  # such as "masks/anna/", or "*/segmentation.nii.gz" where each case has a folder
    files: Placed

    @property
    def key(self) -> str:
        return ROLE + self.name

    @property
    def words(self) -> list[str]:
        """The parts of its name, from the outermost folder in."""
        parts = [stem(part).strip("*._- ") for part in self.name.split("/")]
        return [part for part in parts if part]

    @property
    def is_for_training(self) -> bool:
        return any(re.search("Tr$|[Tt]rain", word) for word in self.words)

    def under(self, folder: str) -> Placed:
        return [(f"{folder}/{name}", file) for name, file in self.files]

    def question(self, roles: dict[str, str], guess: str, remark: str = "") -> Question:
        """What the group holds: one of `roles`, or nothing that is needed."""
        count = len(self.files)
        example = self.files[0][0]
        contents = f"{count:,} files, such as {example}." if count > 1 else f"1 file: {example}."
        return Question(
            key=self.key,
            label="Outside any folder" if self.name == "./" else self.name,
            choices=[("", "Leave out"), *roles.items()],
            default=guess,
            help=f"{contents} {remark}".strip(),
            section="What each folder holds",
            namesake=ROLE + PurePosixPath(self.name).name,
        )


def image_groups(files: Files) -> list[Group]:
    """The images by folder or, where each case has a folder, by their name in it."""
    by_folder: dict[str, Placed] = defaultdict(list)
    by_name: dict[str, Placed] = defaultdict(list)
    for file in filter(is_image, files):
        path = PurePosixPath(file.name)
        by_folder[f"{path.parent}/"].append((path.name, file))
        case = path.parent.name
        if re.search(r"\d", case):
            pattern = path.parent.parent / "*" / path.name.replace(case, "*")
            ending = path.name.removeprefix(stem(path.name))
            by_name[str(pattern)].append((case + ending, file))
        else:
            by_name[f"{path.parent}/"].append((path.name, file))
    groups = min(by_folder, by_name, key=len)  # there are more cases than raters
    if len(groups) > MAX_GROUPS:
        raise refusal(
            "The images lie in too many folders to ask what each holds.",
            expected=f"at most {MAX_GROUPS}",
            found=f"{len(groups):,}",
        )
    return [Group(name, placed) for name, placed in groups.items()]


def files_of(groups: list[Group]) -> list[File]:
    return [file for group in groups for _, file in group.files]
