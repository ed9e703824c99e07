"""Whatever the order of arrival, the chart ends as the document's true history says."""

import random
from dataclasses import replace

import pytest

from snolink.notes.events import Note, Signature, Withdrawal
from snolink.notes.versions import Version
from support import hl7
from support.charting import Chart, cancellation, note, signature
from support.reading import one

WORDS = ["gout", "gout/possible", "asthma", "asthma/absent", "lobar/historical", "anemia/family/MTH"]
DOCUMENTS = ["d1", "d2", "d3"]


def history(rng):
    events = []
    for version in range(rng.randint(1, 10)):
        document, kind = rng.choice(DOCUMENTS), rng.random()
        if kind < 0.15:
            events.append(cancellation(version, document=document))
        elif kind < 0.35:
            events.append(signature(version, document=document))
        else:
            text, patient = " ".join(rng.sample(WORDS, rng.randint(0, 3))), rng.choice(["p1", "p1", "p2"])
            parents = [other for other in DOCUMENTS if other < document and rng.random() < 0.15]
            draft = rng.random() < 0.4
            events.append(note(text, version, document=document, patient=patient, draft=draft, replaces=parents))
    return events


def current_notes(events):
    """Reads the history in its true order, without the ledger."""
    current = {}
    for event in events:
        if isinstance(event, Note):
            current[event.document] = event
        elif isinstance(event, Withdrawal):
            current.pop(event.document, None)
        elif event.document in current:
            current[event.document] = replace(current[event.document], draft=False)
    replaced = {parent for event in events if isinstance(event, Note) for parent in event.replaces}
    return [sent for document, sent in current.items() if document not in replaced]


@pytest.mark.parametrize("settings", [{}, {"format": "bundle", "publish_refuted": True}, {"hold_drafts": True}])
def test_any_order_with_any_resends_gives_the_same_chart(settings):
    for seed in range(300):
        rng, chart = random.Random(seed), Chart(**settings)
        events = history(rng)
        if settings.get("hold_drafts"):  # until it is signed, a held correction leaves part of what came before it
            events += [Signature(source=e.source, document=e.document, version=Version(time=99)) for e in events]
        updates = [update for update in chart.prepare(*events).updates for _ in range(rng.randint(1, 3))]
        rng.shuffle(updates)
        for update in updates:
            chart.take(update)
        expected = [r for linked in chart.prepare(*current_notes(events)).notes for r in linked.resources()]
        assert chart.standing() == {resource["id"]: resource for resource in expected}, f"seed {seed}"

        published = len(chart.output)
        for update in updates:
            chart.take(update)
        assert len(chart.output) == published, f"seed {seed}"


def test_without_versions_a_resend_at_any_moment_changes_nothing():
    for seed in range(300):
        rng, chart = random.Random(seed), Chart()
        events = [replace(event, version=Version()) for event in history(rng) if isinstance(event, Note)]
        for count, event in enumerate(events, 1):
            chart.send(event)
            assert chart.send(rng.choice(events[:count])) == [], f"seed {seed}"


TEXTS = ["gout", "gout", "asthma lobar", "gout/possible anemia"]
ADDED = ["anemia", "gout/absent", "gout/absent/ruled-out", "pneumonia/absent/entered-in-error", "lobar"]


def mdm_event(rng, time):
    event = rng.choice(["T02", "T03", "T04", "T04", "T06", "T06", "T08", "T10", "T11"])
    text = None if event in ("T03", "T11") else rng.choice(ADDED if event == "T06" else TEXTS)
    names = {"document": "d2", "parent": "d1"} if event == "T10" and rng.random() < 0.3 else {"document": "d1"}
    return hl7.mdm(
        text,
        **names,
        patient="p1",
        event="T08" if event == "T10" and "parent" not in names else event,
        time=time,
        written=time if event == "T02" else "20310304000000",
        completion="AU" if event == "T03" else rng.choice(["AU", "AU", "PA"]),
    )


def oru_event(rng, time):
    def value(number, text, status):
        return f"OBX|{number}|TX|{['FIND', 'IMP'][number - 1]}||{text}||||||{status}"

    whole, part = rng.choice(["F", "F", "P"]), rng.choice([1, 2])
    status, segments = rng.choice(
        [
            *[(whole, [value(1, rng.choice(TEXTS), whole), value(2, "asthma", whole)])] * 3,
            ("C", [value(part, rng.choice(TEXTS), "C")]),
            ("C", [value(part, "", "D")]),
            ("C", [value(1, f"Addendum: {rng.choice(ADDED)}", "C")]),
            ("C", [f"NTE|1||{rng.choice(ADDED)}"]),
            ("F", [value(1, "", "U"), value(2, "", "U")]),
            ("X", []),
        ]
    )
    order = hl7.segment("OBR", {3: "r1", 7: "20310304000000", 22: time, 25: status})
    return hl7.message("ORU^R01", ["PID|1||p1^^^HOSP", order, *segments], time=time)


@pytest.mark.parametrize("kind", [mdm_event, oru_event])
def test_addenda_corrections_and_deletions_in_any_order_end_as_they_do_in_order(kind):
    for seed in range(250, 450):
        rng, in_order, shuffled = random.Random(seed), Chart(), Chart()
        events = [one(kind(rng, f"20310304{hour:02}0000")) for hour in range(1, rng.randint(3, 8))]
        in_order.send(*events)
        updates = [update for update in shuffled.prepare(*events).updates for _ in range(rng.randint(1, 2))]
        rng.shuffle(updates)
        for update in updates:
            shuffled.take(update)
        assert shuffled.standing() == in_order.standing(), f"seed {seed}"
        assert shuffled.send(*events) == [], f"seed {seed}"


def moving_document(rng):
    """A note, then edits that may move it, addenda of both kinds for either patient, and cancellations."""
    patient = "p1"
    events = [hl7.mdm(rng.choice(TEXTS), document="d1", patient=patient, time="20310304000000")]
    for hour in range(1, rng.randint(3, 7)):
        event = rng.choice(["T04", "T08", "T08", "T06", "T06", "T06", "T11"])
        if event in ("T04", "T08"):
            patient = rng.choice(["p1", "p2"])
        fields = {"document": "d1", "patient": patient, "time": f"20310304{hour:02}0000", "written": "20310304000000"}
        if event == "T06" and rng.random() < 0.2:
            fields["patient"] = rng.choice(["p1", "p2"])
        if event == "T06" and rng.random() < 0.3:
            fields |= {"document": f"a{hour}", "parent": "d1", "written": fields["time"]}
        text = None if event == "T11" else rng.choice(ADDED if event == "T06" else TEXTS)
        events.append(hl7.mdm(text, event=event, **fields))
    return list(map(one, events))


def test_changes_of_patient_among_addenda_in_any_order_end_as_they_do_in_order():
    for seed in range(200):
        rng, in_order, shuffled = random.Random(seed), Chart(), Chart()
        events = moving_document(rng)
        in_order.send(*events)
        shuffled.send(*rng.sample(events, len(events)))
        assert shuffled.standing() == in_order.standing(), f"seed {seed}"
        assert shuffled.send(*events) == [], f"seed {seed}"
