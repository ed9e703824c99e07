"""All three stages over a small terminology and a linker that reads labels, on any number of partitions."""

import datetime
import re
import sqlite3
from types import SimpleNamespace

import orjson

from snolink.fhir.subjects import identifier_of
from snolink.ledger.records import partition_of
from snolink.ledger.store import Store
from snolink.nlp.mention import Mention, Step
from snolink.nlp.reading.context import Assertion, Course, Role
from snolink.notes.records import read_record
from snolink.pipeline.first_stage import Input, Pipeline
from snolink.pipeline.stored_stages import StoredStages
from snolink.settings.output import OutputSettings
from snolink.settings.reading import ReadingSettings
from snolink.terminology.concepts import SNOMED, Concepts
from support import hl7
from support.text import sentences_of

# Name, code, parent, and whether it lasts.
_TABLE = [
    ("finding", "404684003", None, False),
    ("heart failure", "84114007", "finding", True),
    ("congestive heart failure", "42343007", "heart failure", True),
    ("systolic heart failure", "417996009", "heart failure", True),
    ("acute systolic heart failure", "443254009", "systolic heart failure", True),
    ("diabetes", "73211009", "finding", True),
    ("type 2 diabetes", "44054006", "diabetes", True),
    ("ketoacidosis due to diabetes", "420422005", "diabetes", False),
    ("lung disease", "19829001", "finding", False),
    ("pneumonia", "233604007", "lung disease", False),
    ("lobar pneumonia", "278516003", "pneumonia", False),
    ("viral pneumonia", "75570004", "pneumonia", False),
    ("embolism", "59282003", "lung disease", False),
    ("fracture", "125605004", "finding", False),
    ("hip fracture", "5913000", "fracture", False),
    ("wrist fracture", "1303397005", "fracture", False),
    ("hypokalemia", "43339004", "finding", False),
    ("gout", "90560007", "finding", True),
    ("lymphoma", "118600007", "finding", True),
    ("syncope", "271594007", "finding", False),
]
_NAMES = [name for name, *_ in _TABLE]
CONCEPTS = Concepts(
    codes=[code for _, code, *_ in _TABLE],
    displays=_NAMES,
    parents=[[_NAMES.index(parent)] if parent else [] for _, _, parent, _ in _TABLE],
    edge_sources=[["snomed"] if parent else [] for _, _, parent, _ in _TABLE],
    commonness=[3] * len(_TABLE),
    informative=[True] * len(_TABLE),
    publishable=[True] * len(_TABLE),
    preferred=[True] * len(_TABLE),
    lasting=[lasts for *_, lasts in _TABLE],
    disorders=[name != "syncope" for name in _NAMES],
)


class BracketEngine:
    """Links `[gout]`. After slashes may follow an assertion, a course, `finding`, `unsure`, or a section."""

    repository = SimpleNamespace(fingerprint="a" * 15, snomed_version=None)
    concepts = CONCEPTS
    aliases_sha256 = None
    cache_hits = cache_misses = 0

    sentences = staticmethod(sentences_of)

    def check(self):
        pass

    def link(self, texts):
        return [[self._mention(label) for label in re.finditer(r"\[(.*?)\]", text)] for text in texts]

    def _mention(self, label):
        name, *marks = label[1].split("/")
        concept, confidence = _NAMES.index(name), 0.6 if "unsure" in marks else 0.9
        course = next((mark for mark in marks if mark in tuple(Course)), None)
        path = sorted(CONCEPTS.ancestors(concept))
        return Mention(
            start=label.start(),
            end=label.end(),
            text=label[0],
            code=CONCEPTS.codes[concept],
            display=name,
            confidence=confidence,
            best=CONCEPTS.codes[concept],
            traversal=tuple(Step(SNOMED, CONCEPTS.codes[step], _NAMES[step], confidence) for step in path),
            assertion=next((each for each in Assertion if each in marks), Assertion.PRESENT),
            role=Role.FINDING if "finding" in marks else Role.DIAGNOSIS,
            section=next((mark for mark in marks if mark in ("assessment", "past_history", "differential")), None),
            course=course,
        )


def at(day):
    """An HL7 time without a zone, so that a Condition's date has no time of day. `day` may be a fraction."""
    return f"{datetime.datetime(2031, 3, 1) + datetime.timedelta(day):%Y%m%d%H%M%S}"


def note(day, text, *, patient="p1", encounter="e1", document=None, **fields):
    return hl7.mdm(text, document=document or f"d{day}", patient=patient, encounter=encounter, time=at(day), **fields)


def edit(day, of, text, **fields):
    return note(day, text, document=f"d{of}", event="T08", written=at(of), edited=at(day), **fields)


def cancel(day, of, **fields):
    return note(day, None, document=f"d{of}", event="T11", **fields)


def merge(day, retired, survivor, **fields):
    return hl7.merge(retired, survivor, time=at(day), **fields)


def discharge(day, *, patient="p1", encounter="e1", **fields):
    return hl7.discharge(patient, encounter, time=at(day), **fields)


def code_in(resource, element):
    return resource[element]["coding"][0]["code"] if element in resource else None


def _empty_store():
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE entries (key BLOB PRIMARY KEY, value BLOB NOT NULL)")
    return Store(connection)


class Ward:
    def __init__(self, partitions=1, reading=None, **settings):
        self.reading, self.stores = reading or ReadingSettings(), [_empty_store() for _ in range(partitions)]
        self.conditions, self.problems, self.log = {}, {}, []
        self.restart(**settings)

    def restart(self, listing=True, **settings):
        self.settings = OutputSettings(**settings)
        self.stages = StoredStages(self.settings, CONCEPTS if listing else None, len(self.stores))
        self.deliver([each for place, store in enumerate(self.stores) for each in self.stages.opening(store, place)])

    def updates(self, *messages):
        inputs = [Input("in", message, read_record(message, self.reading)) for message in messages]
        results = Pipeline(BracketEngine(), self.settings).process(inputs)
        assert [result.rejections for result in results if result.rejections] == []
        return [update for result in results for update in result.updates]

    def send(self, *messages):
        """One after the other. Returns the changes to the problem lists."""
        before = len(self.log)
        for update in self.updates(*messages):
            self.deliver([update])
        return self.log[before:]

    def deliver(self, waiting, rng=None):
        """With `rng`, any waiting update may be next, and some come twice."""
        while waiting:
            update = waiting.pop(rng.randrange(len(waiting)) if rng else 0)
            waiting += self.take(update).forwarded
            if rng and rng.random() < 0.1:
                waiting.append(update)

    def take(self, update):
        place = partition_of(update.key, len(self.stores)) if update.partition is None else update.partition
        step = self.stages.take(self.stores[place], update, place)
        self.log += [orjson.loads(value) for _, value in step.problems]
        for server, records in ((self.problems, step.problems), (self.conditions, step.change and step.change.records)):
            for resource in (orjson.loads(value) for _, value in records or ()):
                assert server.get(resource["id"], resource)["subject"] == resource["subject"]
                server[resource["id"]] = resource
        return step

    def standing(self, server):
        return {key: each for key, each in server.items() if code_in(each, "verificationStatus") != "entered-in-error"}

    def filed(self):
        """Patient and name of each Condition that stands."""
        conditions = self.standing(self.conditions).values()
        return sorted((each["subject"]["identifier"]["value"], each["code"]["text"]) for each in conditions)

    def list(self, patient="p1"):
        """Such as `gout: active`, with a question mark for what is only suspected."""
        lines = []
        for problem in self.standing(self.problems).values():
            verification = code_in(problem, "verificationStatus")
            status = "refuted" if verification == "refuted" else code_in(problem, "clinicalStatus")
            if identifier_of(problem["subject"])[1] == patient:
                lines.append(f"{problem['code']['text']}: {status}{'?' * (verification == 'provisional')}")
        return "; ".join(sorted(lines))
