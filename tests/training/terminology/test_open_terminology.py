"""The terminology that the bundled model is built from: its paths, its names and the project's tables."""

import csv

import pytest

from snolink.nlp.linking.traversal import traverse
from snolink.text.words import bag_key, content_words
from snolink_training.files import DATA
from snolink_training.terminology.assembly import assemble
from snolink_training.terminology.clinical_tables import read_column, read_kinds
from snolink_training.terminology.icd10.open_map import open_map
from snolink_training.terminology.merging import open_entries
from support.needs import need_data

pytestmark = pytest.mark.data


@pytest.fixture(scope="module")
def assembly():
    return assemble(open_entries(need_data("mondo").parent))


@pytest.fixture(scope="module")
def concepts(assembly):
    return assembly.terminology.concepts


def path_of(assembly, name):
    concepts = assembly.terminology.concepts
    return [concepts.codes[node] for node in traverse(concepts, [assembly.concept_named(name)], [1.0]).nodes]


def published(assembly, name):
    concepts = assembly.terminology.concepts
    codes = [code for code in path_of(assembly, name) if concepts.publishable[concepts.index(code)]]
    return concepts.text(codes[-1]) if codes else None


@pytest.mark.parametrize(
    ("name", "usual_class"),
    [
        ("type 1 diabetes", "Diabetes mellitus"),
        ("non-ST elevation myocardial infarction", "Myocardial infarction"),
        ("panic attack", "Anxiety"),
        ("celiac disease", "Disorder of intestine"),
        ("gout", "Arthritis"),
        ("hepatocellular carcinoma", "Liver cancer"),
        ("adenocarcinoma of prostate", "Prostate cancer"),
        ("hip fracture", "Fracture"),
        ("pre-eclampsia", "Hypertension"),
        ("cholecystitis", "Gallbladder disease"),
        ("closed fracture of one rib", "Fracture"),
    ],
)
def test_a_path_goes_through_the_class_that_a_clinician_would_name(assembly, concepts, name, usual_class):
    assert usual_class in map(concepts.text, path_of(assembly, name))


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("melena", "diarrhea"),
        ("quadriplegia", "cerebral palsy"),
        ("spinal cord compression", "neural tube defect"),
        ("dependence on renal dialysis", "psychoactive substance dependence"),
        ("liver metastasis", "liver cancer"),
        ("metatarsal fracture", "deformity of foot"),
        ("allergic contact dermatitis", "atopic dermatitis"),
        ("cough", "disease"),
        ("nausea", "nausea and vomiting"),
    ],
)
def test_no_path_takes_a_false_step(assembly, concepts, name, other):
    assert concepts.index(path_of(assembly, other)[-1]) not in concepts.ancestors(assembly.concept_named(name))


def test_every_class_has_a_code_and_none_is_filler(concepts):
    filler = {code for code, use in read_column("groupers.tsv", "use").items() if use == "filler"}
    classes = {concepts.codes[parent] for parents in concepts.parents for parent in parents}
    assert {code for code in classes if not code.isdigit() or code in filler} == set()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("gout", "Gout"),
        ("diabetes mellitus 2", "Type 2 diabetes mellitus"),
        ("pregnancy at 33 weeks", "Third trimester pregnancy"),
        ("adrenal metastases", "Adrenal metastasis"),
        ("splenic metastasis", "Metastatic cancer"),
        ("squamous cell carcinoma of the tonsil", "Tonsil cancer"),
        ("Spigelian hernia", "Hernia of abdominal wall"),
        ("marijuana use disorder", "Cannabis abuse"),
        ("hypnic headache", "Hypnic headache"),  # a class that paths skip is still a diagnosis
        ("allergic", None),
        ("hard palate", None),
    ],
)
def test_what_a_name_is_published_as(assembly, name, text):
    assert published(assembly, name) == text


def test_a_word_with_several_senses_has_several_candidates(assembly, concepts):
    names = assembly.terminology.names
    senses = {concepts.displays[names.concepts[row]] for row in names.matching(bag_key(content_words("ectropion")))}
    assert senses == {"Ectropion of eyelid", "Ectropion of cervix"}


def test_a_kind_is_never_published_but_its_class_can_be(concepts):
    assert not any(may and not code.isdigit() for code, may in zip(concepts.codes, concepts.publishable, strict=True))
    assert [row.name for row in read_kinds() if not concepts.publishable[concepts.index(row.parents[0])]] == []


@pytest.mark.parametrize("table", ["aliases/dictation.tsv", "classes.tsv", "concepts.tsv", "groupers.tsv", "icd10.tsv"])
def test_each_code_of_a_table_has_that_name_in_the_sources(concepts, table):
    rows = csv.DictReader((DATA / table).read_text().splitlines()[1:], delimiter="\t", quoting=csv.QUOTE_NONE)
    assert [row["code"] for row in rows if concepts.displays[concepts.index(row["code"])] != row["name"]] == []


@pytest.fixture(scope="module")
def icd10(assembly):
    return open_map(need_data("mondo").parent, assembly)


@pytest.mark.parametrize(
    ("name", "side", "target"),
    [
        ("hypertension", None, "I10"),
        ("hypertension", "left", "I10"),
        ("type 2 diabetes", None, "E11"),  # not E11.9, "without complications"
        ("diabetes", None, None),  # every category has a type
        ("abdominal aortic aneurysm", None, "I71"),  # not I71.4, "without rupture"
        ("gingivitis", None, "K05"),  # not K05.10, "chronic, plaque induced"
        ("facial palsy", None, "G51"),  # not G51.0, Bell's
        ("hip fracture", "left", "S72"),  # not S72.92, "unspecified fracture of left femur"
        ("flank pain", "left", "R10.A2"),
        ("aortic stenosis", None, "I35.0"),  # Mondo has the rheumatic one
        ("knee pain", "left", "M25.562"),
        ("knee osteoarthritis", None, "M17.9"),
        ("knee osteoarthritis", "bilateral", "M17.0"),
        ("carpal tunnel syndrome", "bilateral", "G56.03"),
        ("earache", "right", "H92.01"),
        ("lung cancer", "right", "C34.91"),
    ],
)
def test_an_icd_code_claims_no_more_than_the_concept_and_its_side(assembly, icd10, name, side, target):
    assert (icd10.coding(path_of(assembly, name)[-1], side) or {}).get("code") == target


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("myocardial infarction", "I25.2"),
        ("breast cancer", "Z85.3"),
        ("kidney stone", "Z87.442"),
        ("transient ischemic attack", "Z86.73"),
        ("stroke", "Z86.7"),  # not Z86.73, "without residual deficits"
        ("hip fracture", "Z87.81"),
        ("twin pregnancy", None),  # no complication
        ("seizure", "Z87.898"),
    ],
)
def test_a_past_episode_has_the_code_of_its_history(assembly, icd10, name, target):
    assert (icd10.past_coding(path_of(assembly, name)[-1]) or {}).get("code") == target


def test_every_icd_code_is_in_the_tabular_list(icd10):
    sided = {code for by_side in icd10.sides.values() for code in by_side.values()}
    assert {*icd10.targets.values(), *sided, *icd10.history, *icd10.history.values()} - icd10.titles.keys() == {"-"}


@pytest.mark.parametrize(
    ("name", "lasts", "is_disorder"),
    [
        ("hypertension", True, True),
        ("dermatomyositis", True, True),
        ("myocardial infarction", False, True),
        ("stroke", False, True),
        ("hip fracture", False, True),
        ("ventricular fibrillation", False, True),
        ("pregnancy", False, False),
        ("chest pain", False, False),
        ("headache", False, False),
        ("knee pain", False, False),
        ("low back pain", False, False),
        ("migraine", True, True),
        ("liver metastasis", True, True),
        ("vomiting", False, False),
        ("chronic low back pain", True, False),
    ],
)
def test_what_lasts_and_what_is_a_disorder(assembly, concepts, name, lasts, is_disorder):
    code = path_of(assembly, name)[-1]
    assert (concepts.lasts(code), concepts.is_disorder(code)) == (lasts, is_disorder)
