"""From a release to a repository, to the next release, and the dry run between them."""

import shutil
import subprocess
from contextlib import closing
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path

import orjson
import pytest
import typer
from typer.testing import CliRunner

from snolink import SetupError
from snolink.inference.repository import TABLES, open_repository
from snolink.terminology.tables import read_terminology
from snolink_training.builds.adapting import Standing, Trials
from snolink_training.builds.carried import read_encoder
from snolink_training.builds.finishing import embedded_engine
from snolink_training.builds.held_out import HeldOut, coded_for_all, score
from snolink_training.builds.recipe import Recipe
from snolink_training.builds.site_build import Site, build_site
from snolink_training.cli.build import build
from snolink_training.corpora.labelled import Label, LabelledNote
from snolink_training.corpora.site_notes import check_codes
from snolink_training.corpora.splits import Split
from snolink_training.corpora.written import read_written_notes
from snolink_training.export.sealing import seal, write_table
from snolink_training.terminology.assembly import Assembly
from snolink_training.terminology.clinical_tables import read_aliases
from support import rf2
from support.needs import SNOLINK

GOUT, ASTHMA, PNEUMONIA, COUGH = "90560007", "195967001", "233604007", "49727002"
TOPHACEOUS, NEW_ASTHMA, ZEBRA = (rf2.with_check_digit(f"{n}888888810") for n in range(1, 4))
SITES = "elbow knee hip ankle wrist thumb shoulder heel spine finger toe foot hand neck jaw".split()  # noqa: SIM905


def common_findings():
    """With synonyms that only training can tie to their concepts: a word spelt backwards."""
    package = rf2.international()
    rows = {row.code: row for row in read_aliases() if row.commonness == 3 or row.code in (GOUT, PNEUMONIA)}
    for row in rows.values():
        package.concept(row.code, [row.name], [rf2.DISEASE])
    package.concept(TOPHACEOUS, ["Tophaceous gout"], [GOUT])
    for kind in "ganglion fistula nodule callus exostosis papule sinus keloid verruca bursa cleft".split():  # noqa: SIM905
        for site in SITES:
            terms = [f"Odd {k} of {s}" for k in (kind, kind[::-1]) for s in (site, site[::-1])]
            package.concept(None, [*terms, f"Queer {kind[::-1]} of {site[::-1]}"], [rf2.DISEASE])
    return package


def link(repository, text):
    with closing(embedded_engine(repository)) as engine:
        return engine.link([text])[0]


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [orjson.loads(line) for line in done.stdout.splitlines()], done.stderr


@pytest.fixture(scope="module", autouse=True)
def less_to_read(bundled, written):
    def terminology(tables):
        return bundled.terminology if tables == bundled.repository.path / TABLES else read_terminology(tables)

    some = [note for note in written if note.is_held_out][:25] + [note for note in written if not note.is_held_out][:10]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("snolink_training.builds.site_build.read_written_notes", lambda: some)
        patch.setattr("snolink_training.builds.site_build.read_terminology", terminology)
        yield


@pytest.fixture(scope="module")
def written():
    return read_written_notes()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def labelled(bundled, written):
    terminology = bundled.terminology
    assembly = Assembly.of(terminology)
    notes = coded_for_all([note for note in written if note.is_held_out], assembly, [])
    common = {row.code for row in read_aliases() if row.commonness == 3}
    counts = {note: sum(not common.isdisjoint(label.codes) for label in note.labels) for note in notes}
    # As little text as holds enough labels of the release's concepts, however the bundled notes grow.
    notes.sort(key=lambda note: -counts[note] / len(note.text))
    return [note for note, total in zip(notes, accumulate(map(counts.get, notes)), strict=True) if total < 700]


@pytest.fixture(scope="module")
def first(folder, labelled):
    """The report and the messages of a build with every option that trains."""
    notes = [{"id": n.id, "text": n.text, "mentions": [asdict(label) for label in n.labels]} for n in labelled]
    (folder / "labelled.jsonl").write_bytes(b"\n".join(map(orjson.dumps, notes)))
    (folder / "raw.txt").write_text("Seen today with a cough. No fever.")
    (folder / "MRCONSO.RRF").write_text(
        f"C1|ENG||||||||||SNOMEDCT_US|PT|{GOUT}|Gout|9|N||\nC1|ENG||||||||||CHV|PT|1|Rich man's toe|0|N||\n"
    )
    flags = [
        *("--snomed", common_findings().write(folder / "release"), "--out", folder / "first"),
        *("--umls", folder / "MRCONSO.RRF", "--notes", folder / "raw.txt", "--labelled", folder / "labelled.jsonl"),
        *("--encoder-steps", 16, "--tagger-steps", 1),
    ]
    app = typer.Typer()
    app.command()(build)
    result = CliRunner().invoke(app, list(map(str, flags)), catch_exceptions=False)
    return orjson.loads(result.stdout), result.stderr


@pytest.fixture(scope="module")
def second(folder, first):
    """The next release replaces asthma and adds a disease, and the site now publishes a reference set."""
    package = common_findings()
    package.time = "20250701"
    package.concept(ASTHMA, active=False)
    package.concept(NEW_ASTHMA, ["Reactive airways"], [rf2.DISEASE])
    package.row("association", rf2.REPLACED_BY, ASTHMA, NEW_ASTHMA)
    package.concept(ZEBRA, ["Striped hoof disease"], [rf2.DISEASE])
    for member in (GOUT, ASTHMA, COUGH, ZEBRA):
        package.row("simple", "11000999106", member)
    release = package.write(folder / "next", "Full")
    build(folder / "second", [release], refset="11000999106", update=folder / "first")
    return folder / "second"


def test_conditions_carry_the_version_and_a_traversal_of_snomed_alone(folder, first):
    (folder / "note.txt").write_text("Has HTN and rich man's toe. Denies cough.")
    conditions, _ = run(SNOLINK, "link", folder / "note.txt", "--patient", "p1", "--model-repo", folder / "first")
    version = "http://snomed.info/sct/900000000000207008/version/20250101"
    codings = [condition["code"]["coding"][0] for condition in conditions]
    assert [(coding["code"], coding["version"]) for coding in codings] == [("38341003", version), (GOUT, version)]
    [mention] = link(folder / "first", "Has tophaceous gout.")
    assert [step.code for step in mention.traversal] == [rf2.FINDING, rf2.DISEASE, GOUT, TOPHACEOUS]


def test_training_goes_on_from_the_bundled_models(first):
    report, messages = first
    assert "encoder: trained on" in messages
    assert "tagger: fitted anew" in messages  # one step from scratch would have been undone
    assert "\ncalibration: " in messages and "\nranker: " in messages
    assert report["synonyms"]["gold"] >= 100 and report["synonyms"]["accuracy"] > 0.8
    assert report["notes"]["source"] == "site"


def test_a_held_out_synonym_is_not_found_by_being_listed(folder, first):
    scores = score(folder / "first", HeldOut({"rich man toe": GOUT}, []))
    assert scores["synonyms"]["accuracy"] == 0


def test_a_change_that_measures_better_is_kept(folder, first, labelled, tmp_path):
    copy = Path(shutil.copytree(folder / "first", tmp_path / "copy"))
    repository, sound = open_repository(copy), orjson.loads((copy / TABLES / "calibration.json").read_bytes())
    write_table(copy, "calibration.json", {"finding": {"bias": -20.0}})
    seal(copy, repository.manifest)
    trials = Trials(copy, repository.manifest, HeldOut({}, labelled[:5]))
    trials.attempt("calibration", lambda: write_table(copy, "calibration.json", sound), 0.01)
    assert open_repository(copy).fingerprint == repository.fingerprint


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        pytest.param((0.9, 0.02, 0), (1.0, 0.012, 0), False, id="a large share of a small F1"),
        pytest.param((1.7, 0.8, 0.5), (1.695, 0.8, 0.9), True, id="better on synonyms, and as good on notes"),
        pytest.param((1.7, 0.8, 0.5), (1.65, 0.8, 0.9), False, id="better on synonyms, and worse on notes"),
        pytest.param((1.7, 0.8, 0.9), (1.75, 0.8, 0.5), False, id="better on notes, and worse on synonyms"),
    ],
)
def test_what_a_change_may_cost(tmp_path, monkeypatch, old, new, is_kept):
    standings, ranker = iter([Standing(*old), Standing(*new)]), tmp_path / "ranker.json"
    monkeypatch.setattr(Trials, "_measure", lambda _: next(standings))
    monkeypatch.setattr("snolink_training.builds.adapting.FITTED_FILES", [ranker.name])
    monkeypatch.setattr("snolink_training.builds.adapting.seal", lambda *_: None)
    ranker.write_text("old")
    Trials(tmp_path, {}, HeldOut({}, [])).attempt("ranker", lambda: ranker.write_text("new"), 0.01)
    assert ranker.read_text() == ("new" if is_kept else "old")


def test_labels_of_another_code_system_are_refused():
    notes = [LabelledNote("n1", "Gout", (Label(0, 4, ("M10.9",)),))]
    with pytest.raises(SetupError, match=r"1 of 1 labels name no concept of this build, such as M10\.9"):
        check_codes(Split(notes, [], []), {GOUT})


def test_an_update_adds_concepts_and_keeps_the_models_and_options(folder, second):
    mentions = link(second, "ASSESSMENT: 1. Striped hoof disease. 2. Asthma. 3. Rich man's toe.")
    assert [mention.code for mention in mentions] == [ZEBRA, NEW_ASTHMA, GOUT]
    old, new = (read_encoder(open_repository(path)).vectors.weight for path in (folder / "first", second))
    assert old.allclose(new, atol=1e-6)


def test_a_reference_set_is_backed_off_into_and_never_left(second):
    mentions = link(second, "Has tophaceous gout and pneumonia.")
    assert [(mention.best, mention.code) for mention in mentions] == [(TOPHACEOUS, GOUT), (PNEUMONIA, None)]


def test_the_dry_run_lists_what_would_change(folder, second):
    (folder / "notes").mkdir()
    (folder / "notes" / "n1.txt").write_text("Has asthma, pneumonia and a cough.")
    lines, summary = run(
        SNOLINK, "compare", folder / "notes", "--patient", "p1", "--model-repo", folder / "first", "--to", second
    )
    found = [(line["change"], line["old"]["code"], line["new"] and line["new"]["code"]) for line in lines]
    assert found == [("recoded", ASTHMA, NEW_ASTHMA), ("withdrawn", PNEUMONIA, None)]
    assert "Conditions: 3, 0 added, 1 withdrawn, 1 recoded" in summary


def test_a_better_repository_is_replaced_only_by_force(folder, first, tmp_path):
    out, package = Path(shutil.copytree(folder / "first", tmp_path / "out")), rf2.international()
    package.concept(GOUT, ["Gout"], [rf2.DISEASE])
    site = Site([package.write(folder / "poor")])
    with pytest.raises(SetupError, match=r"scores better \(f1 on held-out notes"):
        build_site(site, out, Recipe())
    with pytest.raises(SetupError, match="was built from a SNOMED CT release"):
        build(out)
    assert (open_repository(out).fingerprint, list(tmp_path.iterdir())) == (first[0]["fingerprint"], [out])
    assert build_site(site, out, Recipe(), force=True)["concepts"] == len(embedded_engine(out).concepts) == 3


def test_a_sites_option_without_its_release_is_refused(tmp_path):
    with pytest.raises(SetupError, match="give --snomed"):
        build(tmp_path, root=[GOUT])
