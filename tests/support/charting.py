"""Both stages of the pipeline over a linker that reads labels, and a stand-in for the server that takes the output."""

import re
from types import SimpleNamespace

import orjson

from snolink.ledger.apply import apply
from snolink.nlp.mention import Mention, Step
from snolink.nlp.reading.context import Assertion
from snolink.notes.events import Identifier, Note, Signature, Withdrawal
from snolink.notes.versions import Version
from snolink.pipeline.first_stage import Input, Pipeline
from snolink.settings.output import OutputSettings
from snolink.terminology.concepts import SNOMED, Concepts
from support.text import sentences_of

CODES = {
    "finding": "404684003",
    "lung": "19829001",
    "pneumonia": "233604007",
    "lobar": "278516003",
    "asthma": "195967001",
    "gout": "90560007",
    "anemia": "271737000",
}
NAMES = {code: name for name, code in CODES.items()}
PARENTS = {"lobar": "pneumonia", "pneumonia": "lung", "asthma": "lung"}


def path_to(name):
    return [name] if name == "finding" else [*path_to(PARENTS.get(name, "finding")), name]


_ORDERED = sorted(CODES, key=lambda name: len(path_to(name)))
CONCEPTS = Concepts(
    codes=[CODES[name] for name in _ORDERED],
    displays=_ORDERED,
    parents=[[_ORDERED.index(parent) for parent in path_to(name)[-2:-1]] for name in _ORDERED],
    edge_sources=[["mondo"] * (name != "finding") for name in _ORDERED],
    commonness=[3] * len(CODES),
    informative=[True] * len(CODES),
    publishable=[True] * len(CODES),
    preferred=[True] * len(CODES),
    lasting=[name in ("asthma", "gout") for name in _ORDERED],
    disorders=[True] * len(CODES),
)


class LabelEngine:
    """Links `gout`, `gout/absent`, `gout/historical/resolved`, `gout/family/MTH` and, backed off, `lung>asthma`."""

    sentences = staticmethod(sentences_of)

    def __init__(self, fingerprint="a" * 15, blind_to=(), snomed_version=None):
        self.repository = SimpleNamespace(fingerprint=fingerprint, snomed_version=snomed_version)
        self.concepts, self.aliases_sha256 = CONCEPTS, None
        self.blind_to = blind_to

    def link(self, texts):
        return [[m for word in re.finditer(r"\S+", text) if (m := self._mention(word))] for text in texts]

    def _mention(self, word):
        concepts, assertion, detail, *_ = *word[0].split("/"), None, None
        name, best = concepts.split(">")[0], concepts.split(">")[-1]
        if name not in CODES or name in self.blind_to:
            return None
        steps = [
            Step(SNOMED, CODES[n], n, 1 - i / 20, edge="mondo" if i else None) for i, n in enumerate(path_to(best))
        ]
        return Mention(
            start=word.start(),
            end=word.end(),
            text=word[0],
            code=CODES[name],
            display=name,
            confidence=steps[len(path_to(name)) - 1].confidence,
            best=CODES[best],
            traversal=tuple(steps),
            assertion=Assertion(assertion or "present"),
            assertion_confidence=0.8 if assertion else 1.0,
            statement_confidence=0.8 if assertion else 1.0,
            status_confidence=0.8 if assertion else 1.0,
            relative=detail if assertion == "family" else None,
            course=detail if assertion != "family" else None,
        )


def _event(version, document):
    return {"source": "hl7v2", "document": Identifier(document, "H"), "version": Version(time=version)}


def note(text, version=None, *, document="d1", patient="p1", replaces=(), **fields):
    patient = Identifier(patient, "H") if isinstance(patient, str) else patient
    parents = tuple(Identifier(parent, "H") for parent in replaces)
    return Note(**_event(version, document) | {"is_edit": True} | fields, text=text, patient=patient, replaces=parents)


def cancellation(version=None, *, document="d1", reason="cancelled"):
    return Withdrawal(**_event(version, document), reason=reason)


def signature(version=None, *, document="d1"):
    return Signature(**_event(version, document))


def subject(resource):
    return resource.get("subject") or resource["patient"]


def status(resource):
    return resource.get("status") or resource["verificationStatus"]["coding"][0]["code"]


def name(resource):
    return resource.get("condition", [resource])[0]["code"]["text"]


class Chart:
    def __init__(self, engine=None, today=None, **settings):
        self.engine, self.today, self.settings = engine or LabelEngine(), today, OutputSettings(**settings)
        self.entries, self.resources, self.output, self.changes = {}, {}, [], []

    def prepare(self, *readings):
        return Pipeline(self.engine, self.settings, self.today).process([Input("in:1", b"input", readings)])[0]

    def send(self, *readings):
        """Returns what the readings published."""
        before = len(self.output)
        for update in self.prepare(*readings).updates:
            self.take(update)
        return self.output[before:]

    def take(self, update):
        change = apply(self.entries.get(update.key), update.value, self.settings)
        if change.is_audited:
            self.changes.append(change)
        if change.entry:
            self.entries[update.key] = change.entry
        for key, value in change.records:
            written = orjson.loads(value)
            self.output.append(written)
            assert key == (update.key if written["resourceType"] == "Bundle" else written["id"].encode())
            puts = [e["resource"] for e in written.get("entry", ())] if "type" in written else [written]
            assert len({resource["id"] for resource in puts}) == len(puts), "one id twice fails a transaction"
            for resource in puts:
                if resource["resourceType"] != "Provenance":
                    assert subject(self.resources.get(resource["id"], resource)) == subject(resource)
                    self.resources[resource["id"]] = resource
        for forwarded in change.forwarded:
            self.take(forwarded)

    def standing(self):
        return {key: resource for key, resource in self.resources.items() if status(resource) != "entered-in-error"}

    def names(self, patient="p1"):
        return sorted(name(r) for r in self.standing().values() if subject(r)["identifier"]["value"] == patient)
