"""The attributes of DICOM PS3.15, table E.1-1, that hold a file back.

The table also lists what the standard's options let de-identified data keep, and nearly all does keep:
UIDs, dates and times other than the birth's, the patient's age, sex, size and the like, and the labels and
descriptions of protocols, series, plans and structures. A header does not show whether these were cleaned, so
they would hold back every data set, and teach organizers to clear findings unread.
"""

from pydicom.datadict import DicomDictionary, tag_for_keyword

NAMES = "names"
CONTACTS = "addresses and contact details"
PERSONAL = "personal details"
NUMBERS = "record numbers"
PLACES = "institutions and places"
DEVICES = "device identifiers"
NOTES = "free text"

_KEYWORDS = {
    # Besides every attribute whose type is a person's name.
    NAMES: """
        CameraOwnerName TopicAuthor PersonIdentificationCodeSequence ContentCreatorIdentificationCodeSequence
        VerifyingObserverIdentificationCodeSequence VerbalSourceIdentifierCodeSequenceTrial
    """,
    CONTACTS: """
        PatientAddress PatientTelephoneNumbers PatientTelecomInformation CountryOfResidence RegionOfResidence
        PersonAddress PersonTelephoneNumbers PersonTelecomInformation ReferringPhysicianAddress
        ReferringPhysicianTelephoneNumbers OrderCallbackPhoneNumber OrderCallbackTelecomInformation
        DistributionAddress AddressTrial TelephoneNumberTrial GPSLatitude GPSLongitude GPSDestLatitude
        GPSDestLongitude GPSAreaInformation
    """,
    PERSONAL: """
        PatientBirthDate PatientBirthTime Occupation MilitaryRank BranchOfService PatientReligiousPreference
        PatientPrimaryLanguageCodeSequence PatientInsurancePlanCodeSequence InsurancePlanIdentification
        ReferencedPatientPhotoSequence ReferencedPatientAliasSequence EncapsulatedDocument
        CertificateOfSigner NonconformingDataElementValue
    """,
    NUMBERS: """
        PatientID OtherPatientIDs MedicalRecordLocator AccessionNumber StudyID AdmissionID ServiceEpisodeID
        FillerOrderNumberImagingServiceRequest PlacerOrderNumberImagingServiceRequest RequestedProcedureID
        ScheduledProcedureStepID PerformedProcedureStepID InterpretationID ResultsID SpecimenIdentifier
        SpecimenAccessionNumber SlideIdentifier ContainerIdentifier ContainerComponentID BarcodeValue
        LabelText ClinicalTrialSubjectID ClinicalTrialSubjectReadingID
    """,
    PLACES: """
        InstitutionName InstitutionAddress InstitutionCodeSequence InstitutionalDepartmentName
        PatientInstitutionResidence ScheduledPatientInstitutionResidence CurrentPatientLocation
        PerformedLocation RequestedProcedureLocation ScheduledProcedureStepLocation ScheduledStudyLocation
        OrderEntererLocation RequestingService ResponsibleOrganization VerifyingOrganization
        HumanPerformerOrganization CustodialOrganizationSequence
        PerformedStationGeographicLocationCodeSequence
        ScheduledStationGeographicLocationCodeSequence IssuerOfPatientID IssuerOfAdmissionID
        IssuerOfAdmissionIDSequence IssuerOfServiceEpisodeID IssuerOfServiceEpisodeIDSequence
        IssuerOfTheContainerIdentifierSequence IssuerOfTheSpecimenIdentifierSequence StudyIDIssuer
        ResultsIDIssuer InterpretationIDIssuer ClinicalTrialSiteName ClinicalTrialSiteID
        ClinicalTrialCoordinatingCenterName ClinicalTrialProtocolEthicsCommitteeName
        ClinicalTrialProtocolEthicsCommitteeApprovalNumber
    """,
    DEVICES: """
        StationName DeviceSerialNumber PerformedStationName ScheduledStationName TreatmentMachineName
        PerformedStationNameCodeSequence ScheduledStationNameCodeSequence StationAETitle
        PerformedStationAETitle ScheduledStationAETitle ScheduledStudyLocationAETitle RetrieveAETitle
        DestinationAE ReceivingAE RequestingAE NetworkID Originator DetectorID GantryID GeneratorID PlateID
        CassetteID XRayDetectorID XRaySourceID SourceSerialNumber LensSerialNumber UniqueDeviceIdentifier
        DeviceAlternateIdentifier ManufacturerDeviceIdentifier SecondaryCaptureDeviceID
        HardcopyCreationDeviceID ModifyingDeviceID TransducerIdentificationSequence
    """,
    NOTES: """
        PatientComments AdditionalPatientHistory MedicalAlerts Allergies SpecialNeeds PatientState
        PatientTransportArrangements ConfidentialityConstraintOnPatientDataDescription VisitComments
        ReasonForVisit ReasonForStudy ReasonForTheRequestedProcedure ReasonForTheImagingServiceRequest
        AdmittingDiagnosesDescription DischargeDiagnosisDescription ServiceEpisodeDescription StudyComments
        ImageComments FrameComments AcquisitionComments IdentifyingComments ImagePresentationComments
        ImagingServiceRequestComments RequestedProcedureComments CommentsOnThePerformedProcedureStep
        CommentsOnRadiationDose ResultsComments TextComments Impressions InterpretationText
        InterpretationDiagnosisDescription UnformattedTextValue TextString TextValue Arbitrary
        PatientSetupPhotoDescription PrescriptionNotes FractionationNotes TreatmentTechniqueNotes
        RTPhysicianIntentNarrative PriorTreatmentDoseDescription SpecimenDetailedDescription
    """,
}


def _tag(keyword: str) -> int:
    tag = tag_for_keyword(keyword)
    if tag is None:
        raise KeyError(keyword)
    return tag


# tag -> its keyword and its group
ATTRIBUTES = {tag: (entry[4], NAMES) for tag, entry in DicomDictionary.items() if entry[0] == "PN"}
for _group, _keywords in _KEYWORDS.items():
    for _keyword in _keywords.split():
        ATTRIBUTES[_tag(_keyword)] = (_keyword, _group)
# These are newer than pydicom's dictionary.
ATTRIBUTES[0x00100012] = ("NameToUse", NAMES)
ATTRIBUTES[0x00100013] = ("NameToUseComment", NOTES)

ANY_PRIVATE_NAME = -1  # stands for the manufacturers' own attributes whose type is a person's name
ATTRIBUTES[ANY_PRIVATE_NAME] = ("a private attribute", NAMES)

GROUPS = list(_KEYWORDS)

# In a file that says PatientIdentityRemoved = YES, these are taken to be pseudonyms, or cleaned or kept on
# purpose, as the standard's options allow.
TRUSTED_GROUPS = {DEVICES, NOTES}
TRUSTED_KEYWORDS = {
    "PatientID",
    "StudyID",
    "AccessionNumber",
    "RequestedProcedureID",
    "ScheduledProcedureStepID",
    "PerformedProcedureStepID",
    "SpecimenIdentifier",
    "ContainerIdentifier",
    "ClinicalTrialSubjectID",
    "ClinicalTrialSubjectReadingID",
    "ClinicalTrialSiteID",
    "ClinicalTrialCoordinatingCenterName",
}
