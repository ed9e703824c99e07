"""Word lists for findings at a body site: "abdomen is soft but tender", "pus in the liver"."""

from collections.abc import Iterator, Sequence

from snolink.nlp import body_sites
from snolink.text.words import Stems, stem_set

SITES = stem_set(
    """head scalp face facial forehead eye eyelid ear nose nasal sinus mouth oral lip tongue tooth gum jaw throat
    tonsil neck thyroid shoulder arm elbow forearm wrist hand finger thumb nail chest breast nipple axilla axillary
    rib sternum lung pulmonary pleural heart cardiac pericardial back spine lumbar thoracic cervical sacrum coccyx
    abdomen abdominal belly stomach epigastric epigastrium suprapubic flank groin inguinal pelvis pelvic liver hepatic
    spleen splenic pancreas pancreatic gallbladder kidney renal adrenal bladder prostate testis testicle scrotum penis
    vagina vaginal vulva uterus ovary ovarian rectum rectal anus colon bowel esophagus hip buttock thigh knee leg calf
    shin ankle foot heel toe joint muscle bone skin limb extremity brain aorta aortic carotid mediastinal hilar mitral
    tricuspid femur tibia fibula humerus radius ulna clavicle patella conjunctiva pharynx oropharynx urinary hair
    palate chin cheek eyebrow digit palm sole trunk genitalia umbilicus"""
)
"""The sites that the trained tagger and ranker know as such. `body_sites` has more, and how they are related."""
ADJECTIVES = {
    "abdomen": "abdominal", "belly": "abdominal", "epigastrium": "epigastric", "pelvis": "pelvic", "face": "facial",
    "nose": "nasal", "lung": "pulmonary", "liver": "hepatic", "kidney": "renal", "oropharynx": "pharyngeal",
    "pharynx": "pharyngeal", "conjunctiva": "conjunctival", "axilla": "axillary", "vagina": "vaginal",
    "stomach": "gastric", "spleen": "splenic", "rectum": "rectal", "heart": "cardiac", "brain": "cerebral",
}  # fmt: skip
SITE_MODIFIERS = stem_set("lower upper low")
POSITIONS = stem_set(
    """anterior posterior medial lateral distal proximal superior inferior middle mid index ring great big little first
    second third fourth fifth bridge tip base aspect area region length width cm mm"""
)
"""Words that say where in a site a finding is, or how large. They change no concept."""
PLACEABLE = stem_set(
    """pain painful ache aching sore soreness discomfort tender tenderness swelling swollen edema effusion stiffness
    stiff weakness numbness distended distension distention mass lump nodule cyst discharge drainage congestion
    tightness pressure cramping cramp fracture sprain strain injury instability dislocation laceration contusion
    abrasion ulcer abscess cellulitis arthritis osteoarthritis stenosis regurgitation guarding rigidity enlarged bruit
    polyp metastasis adenopathy lymphadenopathy redness injection crepitus bleeding hemorrhage blood fluid pus air
    clot stone inflammation infection"""
)
"""Findings that say little without a site, and so take one from their sentence."""
LESIONS = stem_set(
    """pain tenderness swelling edema effusion stiffness numbness mass lump nodule cyst polyp tumor neoplasm cancer
    malignancy metastasis lesion fracture sprain injury trauma dislocation laceration contusion abrasion wound burn
    ulcer ulceration erosion abscess infection inflammation hemorrhage bleeding bleed hematoma thrombus embolism
    aneurysm infarct infarction ischemia necrosis gangrene perforation rupture tear obstruction occlusion stricture
    stenosis fistula hernia adhesion diverticulum calculus stone calcification atrophy hypertrophy dilatation dilation
    distension distention thickening deformity contracture scar rash erythema palsy paralysis spasm dissection
    pneumonia anemia headache cough cataract tremor ptosis prolapse torsion"""
)
"""Whatever stands before one of these narrows it: a vitreous cyst is a cyst."""
METASTASIS = stem_set("metastatic metastasis mets metastasize metastasized metastasised")
ALL_WELL = stem_set("clear normal unremarkable")
"""What follows such a word is not of the site before it: "lungs clear, trace edema"."""
_BEFORE_ADVERB = stem_set("came come comes coming went go going call called ring rang phoned brought is are was were")
PLACING_WORDS = frozenset(
    ["of", "in", "on", "to", "at", "over", "along", "around", "about", "across", "from", "involving"]
)
FORMAL_WORDS = ADJECTIVES | {
    "blood": "bleeding", "bleed": "bleeding", "fluid": "effusion", "pus": "abscess", "clot": "thrombosis",
    "stone": "calculus", "narrowing": "stenosis", "narrowed": "stenosis", "blockage": "obstruction",
    "blocked": "obstruction", "broken": "fracture", "fractured": "fracture", "torn": "tear", "lump": "mass",
    "swollen": "swelling", "painful": "pain", "hurt": "pain", "ache": "pain", "aching": "pain", "sore": "pain",
    "soreness": "pain", "tender": "tenderness", "weak": "weakness", "numb": "numbness", "stiff": "stiffness",
    "infected": "infection", "inflamed": "inflammation", "bruised": "contusion", "bruising": "contusion",
    "trouble": "difficulty", "problem": "difficulty", "issue": "problem", "raised": "elevated", "reduced": "decreased",
    "diminished": "decreased", "disorder": "disease", "condition": "disease", "disease": "disorder",
    "tumor": "neoplasm", "enlarged": "enlargement", "dilated": "dilatation", "dilation": "dilatation",
    "infarct": "infarction", "infarcted": "infarction", "trauma": "injury", "injured": "injury", "broke": "fracture",
    "ruptured": "rupture", "perforated": "perforation", "ulceration": "ulcer", "ulcerated": "ulcer", "leakage": "leak",
    "necrotic": "necrosis", "thrombosed": "thrombosis", "thrombus": "thrombosis", "occluded": "occlusion",
    "obstructed": "obstruction", "stenotic": "stenosis", "thickened": "thickening", "calcified": "calcification",
    "sprained": "sprain", "dislocated": "dislocation", "lacerated": "laceration", "distention": "distension",
    "malignancy": "cancer", "allergic": "allergy", "elevation": "elevated", "high": "elevated", "low": "decreased",
    "increased": "elevated", "disk": "disc", "bleeding": "hemorrhage", "hemorrhage": "bleeding",
}  # fmt: skip
"""How a terminology would put a word of everyday speech: pus in the liver is a liver abscess."""


def placed_findings(finding: Stems, site: str) -> Iterator[Stems]:
    """The ways to say that the finding is at the site, and then at each larger site that it is part of."""
    variants = [finding]
    if finding[-1] in FORMAL_WORDS:
        variants.append((*finding[:-1], FORMAL_WORDS[finding[-1]]))
    for larger in body_sites.with_larger(site):
        # A metastasis to a rib is one to bone, but an ulcer over the sacrum is no ulcer of bone.
        if larger != site and larger == "bone" and finding[-1] != "metastasis":
            continue
        for variant in variants:
            for wording in body_sites.wordings(larger):
                yield (*wording, *variant)


def direction(stems: Sequence[str]) -> int:
    """1 for "left to right shunt", -1 for its opposite, else 0: the one case in which the order of words decides."""
    if "left" not in stems or "right" not in stems:
        return 0
    return 1 if stems.index("left") < stems.index("right") else -1


def is_adverb(word: str, previous: str) -> bool:
    """Whether this stem is a "back" that is no site: "came back with pain", "the pain is back"."""
    return word == "back" and previous in _BEFORE_ADVERB
