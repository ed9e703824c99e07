"""Codes of the HL7 v2 tables, and the words that senders write in their place."""

from snolink.notes.statuses import NoteStatus

# Table 0211. Senders that declare Latin-1 send Windows' quotation marks and dashes in its unused range.
CHARSETS = {
    "ASCII": "ascii",
    "ISO IR6": "ascii",
    "8859/1": "cp1252",
    **{f"8859/{part}": f"iso8859-{part}" for part in (2, 3, 4, 5, 6, 7, 8, 9, 15)},
    "UNICODE": "utf-8",
    "UNICODE UTF-8": "utf-8",
    "UNICODE UTF-16": "utf-8",  # a header that could be read as single bytes has been converted on its way
    "ISO IR14": "shift_jis",
    "ISO IR87": "iso2022_jp",
    "ISO IR159": "iso2022_jp_2",
    "GB 18030-2000": "gb18030",
    "KS X 1001": "euc_kr",
    "BIG-5": "big5",
}

SEGMENTS = (
    "ADD|AL1|ARV|BHS|BTS|CON|CTD|CTI|DG1|DSC|EVN|FHS|FT1|FTS|GT1|IN1|IN2|IN3|NK1|NTE|OBR|OBX|ORC|PD1|PID|PRT"
    "|PV1|PV2|ROL|SFT|SPM|TQ1|TQ2|TXA|UAC|ACC|AIP|AIS|DB1|IAM|IPC|MRG|PR1|PRB|PRD|RF1|SAC|SGH|SGT|Z[A-Z0-9]{2}"
)
# Those that no clinician would write, as one might ADD or PID.
UNMISTAKABLE_SEGMENTS = "EVN|NTE|OBR|OBX|ORC|PD1|PV1|PV2|TXA"

# Table 0301. Other types, such as a hash of the content, name no authority.
UNIVERSAL_ID_TYPES = {"", "CLIA", "CLIP", "DNS", "EUI64", "GUID", "HCD", "ISO", "URI", "UUID", "X400", "X500"}

# Table 0123 (OBR-25) and table 0085 (OBX-11). Senders put the codes of either in both fields.
RESULT_CODES = {
    NoteStatus.FINAL: "F",
    NoteStatus.DRAFT: "P",
    NoteStatus.CORRECTED: "C",
    NoteStatus.CANCELLED: "W",
    NoteStatus.IN_ERROR: "W",
    NoteStatus.REPLACED: "W",
}
# OBR-25: received, scheduled, in progress, results pending, no such order, no such patient.
NO_RESULTS = {"O", "S", "I", "N", "Y", "Z"}
# OBR-25: those, and some results, preliminary, not yet verified.
UNVERIFIED_RESULTS = NO_RESULTS | {"A", "P", "R"}
# OBX-11: a detail of the order, not asked, pending.
NO_VALUE = {"O", "N", "I"}
# OBX-11: preliminary, not verified, partial.
UNVERIFIED_VALUES = {"P", "R", "S"}
# OBX-11: amended, appended, corrected.
CORRECTED_VALUES = {"A", "B", "C"}
# OBX-11: deleted, wrong, cannot be obtained. As OBR-25, the last cancels the order.
VOID_VALUES = {"D", "W", "X"}
CHANGED_VALUES = CORRECTED_VALUES | VOID_VALUES | {"M"}
# Those by which OBX-11 is found after a stray field separator. A, N and the like are also the flags of OBX-8.
VALUE_STATUSES = UNVERIFIED_VALUES | VOID_VALUES | {"C", "F", "U"}
# All of those, and final, final without being sent again, verified.
RESULT_STATUSES = UNVERIFIED_RESULTS | CHANGED_VALUES | {"F", "U", "V"}

# Table 0271 (TXA-17) and table 0273 (TXA-19). Senders put the second's values in either field.
DOCUMENT_STATUSES = {
    **dict.fromkeys(("DI", "DO", "IN", "IP", "PA", "UN"), NoteStatus.DRAFT),
    **dict.fromkeys(("AU", "LA", "AV"), NoteStatus.FINAL),
    "CA": NoteStatus.CANCELLED,
    "OB": NoteStatus.REPLACED,
}

# Table 0119 (ORC-1) and table 0038 (ORC-5).
CANCELLED_ORDERS = {"CA", "CR", "OC"}

# Tables 0272 (TXA-18) and 0177 (ORC-28). Their "usual control" is `N` in FHIR, where `U` is unrestricted.
CONFIDENTIALITY = {"U": "N", "N": "N", "R": "R", "V": "V", "USUAL": "N", "NORMAL": "N", "VERY RESTRICTED": "V"}

# Table 0717 (ARV-3): no restriction, consent to registries, and those that hide only demographic data.
NOT_CLINICAL_RESTRICTIONS = {"", "NO", "OI", "DEM", "LOC", "PID-7", "PID-17"}
