import pytest

from snolink.errors import SetupError
from snolink.inference.repository import TABLES
from snolink.terminology.icd10 import ICD10CM, Icd10Map
from snolink.terminology.tables import write_icd10
from support.charting import CODES, Chart, LabelEngine, note

GOUT = {"system": ICD10CM, "code": "M10.9", "display": "Gout, unspecified"}


@pytest.fixture
def engine(tmp_path):
    engine = LabelEngine()
    engine.repository.path = tmp_path
    (tmp_path / TABLES).mkdir(parents=True)
    targets = {CODES["gout"]: "M10.9", CODES["pneumonia"]: "J18.9"}
    history = {"J": "Z87.0", "J18": "Z87.01", "M10": "Z87.3"}
    write_icd10(Icd10Map(ICD10CM, targets, {}, {"M10.9": GOUT["display"]}, history), tmp_path / TABLES)
    return engine


def test_the_coding_follows_snomeds_and_is_never_borrowed_from_a_parent(engine):
    gout, lobar = Chart(engine, icd10=True).send(note("gout lobar"))
    assert [coding["code"] for coding in lobar["code"]["coding"]] == [CODES["lobar"]]
    assert (gout["code"]["coding"][0]["code"], gout["code"]["coding"][1:]) == (CODES["gout"], [GOUT])


def test_a_past_episode_gets_the_code_of_its_history(engine):
    lasting, past = Chart(engine, icd10=True).send(note("gout/historical pneumonia/historical"))
    assert [condition["code"]["coding"][1]["code"] for condition in (lasting, past)] == ["M10.9", "Z87.01"]


def test_it_is_added_only_when_asked_for_and_changes_no_id(engine):
    [plain], [mapped] = (Chart(engine, icd10=icd10).send(note("gout")) for icd10 in (False, True))
    assert (len(plain["code"]["coding"]), plain["id"]) == (1, mapped["id"])


def test_a_repository_without_a_map_is_refused_at_the_start(engine, tmp_path):
    engine.repository.path = tmp_path / "older"
    with pytest.raises(SetupError, match="has no map to ICD-10"):
        Chart(engine, icd10=True).prepare()
