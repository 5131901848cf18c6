"""A simulated image as a scanner would export it."""

import hashlib
import io

import numpy as np
from pydicom import Dataset
from pydicom.uid import UltrasoundImageStorage, generate_uid


def as_dicom(image: np.ndarray, pixel_mm: float) -> bytes:
    """The calibration is in the ultrasound region only, as on most scanners."""
    dicom = Dataset()
    dicom.SOPClassUID = UltrasoundImageStorage
    digest = hashlib.sha256(image.tobytes()).hexdigest()
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        setattr(dicom, keyword, generate_uid(entropy_srcs=[keyword, digest]))
    for keyword in _REQUIRED_BUT_MAY_BE_EMPTY:
        setattr(dicom, keyword, None)
    dicom.Modality = "US"
    dicom.ImageType = ["DERIVED", "SECONDARY", "OBSTETRICAL"]
    dicom.Manufacturer = "challenge-platform simulator"
    dicom.SeriesDescription = dicom.ImageComments = "Simulated image. Not from a patient."
    dicom.BurnedInAnnotation = "NO"  # this asks about text that identifies a patient

    region = Dataset()
    region.RegionSpatialFormat = 1  # two-dimensional
    region.RegionDataType = 1  # tissue
    region.RegionFlags = 2  # its scale is protected
    region.RegionLocationMinX0 = region.RegionLocationMinY0 = 0
    region.RegionLocationMaxY1, region.RegionLocationMaxX1 = (count - 1 for count in image.shape)
    region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = 3  # cm
    region.PhysicalDeltaX = region.PhysicalDeltaY = pixel_mm / 10
    dicom.SequenceOfUltrasoundRegions = [region]

    dicom.set_pixel_data(image, "MONOCHROME2", 8, generate_instance_uid=False)
    file = io.BytesIO()
    dicom.save_as(file, enforce_file_format=True)
    return file.getvalue()


_REQUIRED_BUT_MAY_BE_EMPTY = (
    "PatientName",
    "PatientID",
    "PatientBirthDate",
    "PatientSex",
    "PatientOrientation",
    "StudyDate",
    "StudyTime",
    "StudyID",
    "AccessionNumber",
    "ReferringPhysicianName",
    "SeriesNumber",
    "InstanceNumber",
)
