"""Body sites: the words for each, and the larger sites that it is part of. Model-written; no clinician reviewed it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from snolink.terminology.concepts import Concepts
from snolink.text.words import Stems, content_words, stem

# A site is its wordings, then ">" and what it is part of. "_" joins the words of a wording, and a wording that ends
# in "-" only begins longer words. An organ is not listed under its cavity: a distended stomach is no swollen abdomen.
_TABLE = """
head cranial; scalp > head; skull calvarium calvarial > bone head; face facial > head; forehead > face; cheek > face
chin > face; eyebrow brow > face; jaw > face; mandible mandibular > jaw bone; maxilla maxillary > jaw bone
eye ocular intraocular ophthalm-; eyelid lid palpebral blephar- > eye; conjunctiva conjunctival > eye
cornea corneal > eye; retina retinal retin- > eye; macula > retina; sclera scleral > eye; vitreous > eye; iris > eye
choroid choroidal > eye; orbit orbital > eye; ear otic auricular pinna oti- oto-; tympanic_membrane eardrum > ear
nose nasal nostril rhin-; sinus paranasal; mouth oral buccal oral_cavity; lip > mouth; tongue lingual gloss- > mouth
tooth dental; gum gingiva gingival > mouth; palate palatal > mouth; throat; pharynx pharyngeal pharyng- > throat
oropharynx oropharyngeal > pharynx; nasopharynx nasopharyngeal > pharynx; hypopharynx > pharynx
tonsil tonsillar > oropharynx; larynx laryngeal laryng- > throat; vocal_cord vocal_fold glottis > larynx
epiglottis > larynx; salivary_gland salivary; parotid > salivary_gland; neck cervical; thyroid; parathyroid
brain cerebral intracranial intracerebral encephal-; cerebellum cerebellar > brain; thalamus thalamic > brain
brainstem pons pontine > brain; frontal_lobe > brain; temporal_lobe > brain; parietal_lobe > brain
occipital_lobe > brain; basal_ganglia > brain; pituitary > brain; meninges meningeal dura dural subdural leptomeningeal
spinal_cord; chest thorax thoracic; chest_wall > chest; rib costal > bone chest; sternum sternal > bone chest
breast mammary; nipple > breast; axilla axillary armpit; mediastinum mediastinal; diaphragm diaphragmatic
lung pulmonary respiratory pneum-; upper_lobe lower_lobe middle_lobe lingula > lung; bronchus bronchial bronch- > lung
trachea tracheal; pleura pleural; heart cardiac cardi-; myocardium myocardial > heart
pericardium pericardial > heart; atrium atrial > heart; left_ventricle left_ventricular > heart
right_ventricle right_ventricular > heart; mitral > heart; tricuspid > heart; coronary > heart
aorta aortic; carotid; abdomen abdominal belly tummy intraabdominal; abdominal_wall > abdomen
epigastrium epigastric > abdomen; umbilicus umbilical periumbilical > abdomen; suprapubic > abdomen
quadrant > abdomen; flank loin; groin inguinal; pelvis pelvic; perineum perineal; retroperitoneum retroperitoneal
peritoneum peritoneal intraperitoneal; omentum omental > peritoneum; mesentery mesenteric > peritoneum
gastrointestinal digestive; esophagus esophageal esophag- > gastrointestinal; stomach gastric gastr- > gastrointestinal
antrum antral pylorus pyloric > stomach; intestine intestinal bowel enter- > gastrointestinal
small_intestine small_bowel > intestine; duodenum duodenal > small_intestine; jejunum jejunal > small_intestine
ileum ileal > small_intestine; large_intestine large_bowel colorectal > intestine; colon colonic > large_intestine
cecum cecal > colon; sigmoid sigmoid_colon > colon; hepatic_flexure splenic_flexure > colon
appendix appendiceal > intestine; rectum rectal proct- > large_intestine; anus anal perianal
liver hepatic hepat-; biliary biliary_tract; gallbladder cholecyst- > biliary; bile_duct cholang- > biliary
pancreas pancreatic; spleen splenic splen-; adrenal adrenal_gland; urinary urinary_tract urine
kidney renal nephr- > urinary; renal_pelvis > kidney; ureter ureteral ureteric > urinary
bladder urinary_bladder vesical > urinary; urethra urethral > urinary; genital genitalia; prostate prostatic
testis testicle testicular orchi- > genital; epididymis epididymal > genital; scrotum scrotal > genital
penis penile > genital; vulva vulvar vulval labia > genital; vagina vaginal > genital; uterus uterine
cervix cervical endocervix > uterus; endometrium endometrial > uterus; ovary ovarian; fallopian_tube tubal
placenta placental; back; lumbar low_back lower_back lumbosacral > back spine; buttock gluteal
spine spinal vertebra vertebral vertebral_column > back bone; cervical_spine > spine neck; thoracic_spine > spine
lumbar_spine > lumbar; sacrum sacral > spine; coccyx > spine; limb extremity
upper_limb upper_extremity arm > limb; shoulder > upper_limb; elbow > upper_limb; forearm > upper_limb
upper_arm > upper_limb; wrist carpal > upper_limb; hand > upper_limb; palm palmar > hand; digit > limb
finger > hand digit; thumb > finger; clavicle > shoulder bone; scapula > shoulder bone; glenoid > scapula
humerus humeral > upper_arm bone; radius > forearm bone; ulna > forearm bone; metacarpal > hand bone
lower_limb lower_extremity leg > limb; hip > lower_limb
thigh > lower_limb; knee > lower_limb; lower_leg > lower_limb; calf > lower_leg; shin > lower_leg
ankle > lower_limb; foot pedal > lower_limb; heel > foot; sole plantar > foot; toe > foot digit; hallux > toe
femur femoral > lower_limb bone; patella patellar > knee bone; tibia tibial > lower_leg bone
fibula fibular > lower_leg bone; malleolus > ankle bone; calcaneus > heel bone; metatarsal > foot bone
bone bony osseous skeletal skeleton oste-; bone_marrow marrow; joint articular arthr-; muscle muscular
skin cutaneous derm-; nail fingernail toenail; lymph_node node nodal lymph_gland lymphaden-
"""
_TISSUES = frozenset(["bone", "joint", "muscle", "skin", "nail", "lymph node"])
"""These are found all over the body, so they rule out no other site."""


class SiteMention(NamedTuple):
    """Stems `first` to `stop` (exclusive) name a site."""

    first: int
    stop: int
    sites: tuple[str, ...]
    """Several for a word with several senses: "cervical"."""


_WORDINGS: dict[str, list[Stems]] = {}
_PARENTS: dict[str, list[str]] = {}
_SITES_BY_WORDING: dict[Stems, list[str]] = defaultdict(list)
_SITE_BY_PREFIX: dict[str, str] = {}


def _read_table() -> None:
    for entry in _TABLE.strip().replace("\n", ";").split(";"):
        own, _, parents = entry.partition(">")
        spellings = [spelling.replace("_", " ") for spelling in own.split()]
        site = spellings[0]
        _PARENTS[site] = [parent.replace("_", " ") for parent in parents.split()]
        _WORDINGS[site] = [tuple(map(stem, each.split())) for each in spellings if not each.endswith("-")]
        _SITE_BY_PREFIX.update({each.removesuffix("-"): site for each in spellings if each.endswith("-")})
        for wording in _WORDINGS[site]:
            _SITES_BY_WORDING[wording].append(site)


_read_table()


def site_at(stems: Sequence[str], first: int) -> SiteMention | None:
    """The longest wording of a site that begins here."""
    for length in (2, 1):
        wording = tuple(stems[first : first + length])
        if wording in _SITES_BY_WORDING:
            return SiteMention(first, first + len(wording), tuple(_SITES_BY_WORDING[wording]))
    return None


def find_sites(stems: Sequence[str]) -> list[SiteMention]:
    """In order and without overlap."""
    found, place = [], 0
    while place < len(stems):
        if mention := site_at(stems, place):
            found.append(mention)
        place = mention.stop if mention else place + 1
    # The head of the pancreas and the femoral neck are parts of those sites.
    without_parts = [each for each in found if stems[each.first] not in ("head", "neck")]
    return without_parts or found


def sites_named(stems: Sequence[str]) -> set[str]:
    return {site for mention in find_sites(stems) for site in mention.sites}


def sites_implied(stems: Sequence[str]) -> set[str]:
    """Those named, and those that a longer word begins with: the kidney in "nephropathy"."""
    return sites_named(stems).union(*map(_sites_by_prefix, stems))


@lru_cache(maxsize=20_000)
def _sites_by_prefix(word: str) -> frozenset[str]:
    return frozenset(site for prefix, site in _SITE_BY_PREFIX.items() if word.startswith(prefix))


@lru_cache(maxsize=20_000)
def _sites_in_display(display: str) -> frozenset[str]:
    return frozenset(sites_named(content_words(display)))


def sites_of_concept(concepts: Concepts, concept: int) -> set[str]:
    """Those that its display names or, failing that, those of its nearest ancestors that name any."""
    level = {concept}
    while level:
        sites = {site for each in level for site in _sites_in_display(concepts.displays[each])}
        if sites:
            return sites
        level = {parent for each in level for parent in concepts.parents[each]}
    return set()


def wordings(site: str) -> list[Stems]:
    return _WORDINGS[site]


@cache
def with_larger(site: str) -> tuple[str, ...]:
    """The site and all that it is part of, the nearest first."""
    found = [site]
    for each in found:  # the list grows as it is read
        found += [parent for parent in _PARENTS[each] if parent not in found]
    return tuple(found)


def are_apart(ones: set[str], others: set[str]) -> bool:
    """Whether both say where in the body, and no site of the one is, holds or lies in a site of the other."""
    ones, others = ones - _TISSUES, others - _TISSUES
    is_related = any(one in with_larger(other) or other in with_larger(one) for one in ones for other in others)
    return bool(ones and others) and not is_related
