"""The problem list: how right it is on model-written stays, and what it costs.

python benchmarks/problems.py stays [develop|check]
python benchmarks/problems.py cost
python benchmarks/problems.py scaling [shuffled]
"""

import datetime
import gc
import io
import random
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import orjson

from snolink.fhir.findings import merge
from snolink.fhir.header import header_of
from snolink.fhir.identity import document_key
from snolink.ledger.records import decode_event
from snolink.ledger.store import open_store
from snolink.nlp.engine import open_engine
from snolink.notes.events import Identifier, Note
from snolink.notes.records import read_record
from snolink.pipeline.first_stage import Input, InputResult, Pipeline
from snolink.pipeline.publisher import Publisher
from snolink.pipeline.stored_stages import StoredStages
from snolink.pipeline.summary import Summary
from snolink.problems.remarks import remarks_of
from snolink.settings.linking import LinkingSettings
from snolink.settings.output import OutputSettings
from snolink.settings.reading import ReadingSettings
from snolink.settings.triton import TritonSettings

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.stays import read_stays, score

NOTES = Path(__file__).with_name("unseen_notes.jsonl")
SETTINGS = OutputSettings()
_TEXTS = 10
"""Each patient's notes are drawn from so many unrelated ones, which gives more problems than most have."""


def publish(results, concepts):
    """The CPU-seconds of the stages that keep state, and the problems that they wrote. No list without `concepts`."""
    problems = io.BytesIO()
    with open_store(None) as store:
        publisher = Publisher(store, StoredStages(SETTINGS, concepts), Summary(), None, None, problems)
        began = time.process_time()
        for count, result in enumerate(results):
            publisher.publish(result)
            if count % 32 == 0:
                store.commit()
        return time.process_time() - began, problems.getvalue().splitlines()


def stays(engine, half="check"):
    """The faults of the `check` half are not shown, so that nothing is mended to fit it."""
    total, longest = Counter(), 0
    for stay in read_stays(half):
        inputs = [Input("", message, read_record(message, ReadingSettings())) for message in stay.messages]
        _, lines = publish(Pipeline(engine, SETTINGS).process(inputs), engine.concepts)
        latest = {problem["id"]: problem for problem in map(orjson.loads, lines)}
        own = [problem for problem in latest.values() if problem["subject"]["identifier"]["value"] == stay.patient]
        counts, faults = score(stay, own, engine.concepts.is_a)
        total, longest = total + counts, max(longest, counts["listed"])
        print(stay.name, dict(counts), *(faults if half == "develop" else ()), sep="\n    ")
    print(
        f"{total['right']} of {total['expected']} right ({total['right'] / total['expected']:.0%}),"
        f" {total['twice']} twice, {total['unexpected']} unexpected of {total['listed']}, at most {longest} a stay"
    )


def cost(engine):
    """Both sides are measured on the same notes, of which none repeats a sentence: the dearest case for the list."""
    texts = _texts()
    engine.link(texts[-5:])  # the models' first call is slow
    notes = [_note(number, 50, "") for number in range(500)]
    began = time.process_time()
    results = Pipeline(engine, SETTINGS).process([Input("", b"", [_note(0, 1, text)]) for text in texts[:_TEXTS]])
    first = (time.process_time() - began) / _TEXTS
    linked = [result.notes[0] for result in results]
    said = [merge(each.mentions, engine.concepts, relatives=False) for each in linked]
    began = time.process_time()
    for each, findings in zip(linked, said, strict=True):
        remarks_of(each.note, each.mentions, findings, engine.sentences(each.note.text), engine.concepts)
    remarks = (time.process_time() - began) / _TEXTS

    results = _as_new_notes(notes, results)
    without, listing = (publish(results, concepts)[0] / len(notes) for concepts in (None, engine.concepts))
    third, rest = listing - without + remarks, first - remarks + without
    print(
        f"the third stage: {third * 1000:.1f} ms a note, {third / rest:.0%} of the other stages' {rest * 1000:.1f} ms"
    )


def scaling(engine, order="dated"):
    """`order` may be `shuffled`."""
    texts, costs = _texts()[:_TEXTS], {}
    linked = Pipeline(engine, SETTINGS).process([Input("", b"", [_note(0, 1, text)]) for text in texts])
    for size, count in ((50, 500), (5000, 5000)):
        results = _as_new_notes([_note(number, size, "") for number in range(count)], linked)
        if order == "shuffled":
            random.Random(0).shuffle(results)
        without = publish(results[:500], None)[0] / 500
        costs[size] = publish(results, engine.concepts)[0] / count - without
        print(f"{size:,} notes a patient: {costs[size] * 1000:.1f} ms a note", flush=True)
    print(f"ratio {costs[5000] / costs[50]:.2f}")


def _texts():
    return [orjson.loads(line)["text"] for line in NOTES.read_bytes().splitlines()]


def _note(number, notes_a_patient, text):
    return Note(
        source="plain",
        document=Identifier(str(number)),
        patient=Identifier(str(number // notes_a_patient)),
        encounter=Identifier(str(number // 25)),
        text=text,
        written=1.93e9 + number * 6 * 3600,
    )


def _as_new_notes(notes, linked):
    """The findings of a few `linked` notes as those of many, each in words of its own."""
    events, results = [decode_event(result.updates[-1].value) for result in linked], []
    for number, note in enumerate(notes):
        event = random.Random(number).choice(events)
        content = replace(
            event.content,
            header=header_of(note, SETTINGS, event.model, None, datetime.date.today()),
            written=note.written,
            remarks=[replace(remark, wording=remark.wording + number) for remark in event.content.remarks],
        )
        event = replace(event, document=document_key(note.source, note.document), content=content)
        results.append(InputResult([event.as_update()]))
    gc.freeze()
    return results


if __name__ == "__main__":
    command = {"stays": stays, "cost": cost, "scaling": scaling}[sys.argv[1]]
    command(open_engine(LinkingSettings(), TritonSettings()), *sys.argv[2:])
