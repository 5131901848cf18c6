"""DICOM headers that could identify a patient, for an organizer to see before data is released."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from ..problems import Findings, Problem, Refused
from . import limits
from .archives import ARCHIVES, OTHER_ARCHIVES, is_archive, members
from .dicom import read_header
from .files import File, reading
from .names import suffix

IDENTIFYING = {
    "PatientName",
    "OtherPatientNames",
    "PatientBirthName",
    "PatientMotherBirthName",
    "PatientBirthDate",
    "PatientAddress",
    "PatientTelephoneNumbers",
    "PatientID",
    "OtherPatientIDs",
    "MedicalRecordLocator",
    "AccessionNumber",
    "InstitutionName",
    "InstitutionAddress",
    "InstitutionalDepartmentName",
    "ReferringPhysicianName",
    "PerformingPhysicianName",
    "OperatorsName",
    "StationName",
    "DeviceSerialNumber",
}
_PLACEHOLDER = re.compile(
    r"(?:anon(?:ymous|ymi[sz]ed)?|de-?identified|removed|redacted|none|unknown|n/?a|19000101|00010101|[\W_0x])*+",
    re.IGNORECASE,
)
_UNPACKED_BYTES = 2 * limits.GIB


def identifying_headers(path: Path, name: str = "", seconds: float = 20) -> list[Problem]:
    """What looks identifying in a DICOM file or an archive of files; nothing if there is no DICOM in it.

    The values themselves are never repeated. The search stops after `seconds`, and then says so.
    """
    deadline, findings = time.monotonic() + seconds, Findings()
    outer, count, undeclared = File.at(Path(path), name), 0, False
    try:
        for file in _files(outer):
            if time.monotonic() > deadline:
                findings.warn(
                    f"Only the first {count:,} files were searched for identifying headers.", outer.name
                )
                break
            count += 1
            undeclared |= _search(file, findings)
    except Refused as refused:
        cause = refused.problems[0].message
        findings.warn(
            f"The search for identifying headers stopped after {count:,} files. {cause}", outer.name
        )
    if undeclared:
        findings.warn(
            "Only headers were searched. A name or a date can also be burned into the pixels, as is usual in "
            "ultrasound: look at the images.",
            outer.name,
        )
    return findings.warnings


def _files(outer: File) -> Iterator[File]:
    if not is_archive(outer):
        return iter([outer])
    # Listing a plain zip inflates nothing, so its size does not matter.
    return members(outer, outer.size if outer.kind == "zip" and not outer.gzipped else _UNPACKED_BYTES)


def _search(file: File, findings: Findings) -> bool:
    """Whether it is a DICOM file that does not declare its pixels free of identifying text."""
    try:
        if file.kind in ARCHIVES + OTHER_ARCHIVES and suffix(file.name) not in (".npz", ".xlsx", ".docx"):
            findings.warn(
                "An archive inside the archive was not searched for identifying headers.", file.name
            )
        if file.kind != "dicom":
            if suffix(file.name) == ".dcm":
                raise Refused
            return False
        header = read_header(file)
        with reading(file.name):
            for element in header.iterall():
                if element.keyword in IDENTIFYING and not _PLACEHOLDER.fullmatch(str(element.value or "")):
                    findings.warn(
                        f"The header {element.keyword} is filled in, and may identify someone.", file.name
                    )
            if (burned_in := header.get("BurnedInAnnotation")) == "YES":
                findings.warn("The header says that identifying text is burned into the pixels.", file.name)
    except Refused:
        findings.warn("The file could not be read, and was not searched for identifying headers.", file.name)
        return False
    return burned_in != "NO"
