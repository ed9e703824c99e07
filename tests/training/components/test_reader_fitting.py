"""The reader's training, on a small encoder with random weights."""

from contextlib import closing

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from transformers import BertConfig, BertModel, DistilBertConfig, DistilBertModel, PreTrainedTokenizerFast

from snolink.errors import SetupError
from snolink.inference.repository import open_repository
from snolink.nlp.reading.context import Assertion
from snolink.nlp.reading.reader import READER_TOKENIZER
from snolink.nlp.reading.windows import Column
from snolink_training.builds.carried import copy_files
from snolink_training.builds.finishing import embedded_engine
from snolink_training.components.reader import examples, fitting, model
from snolink_training.components.reader.examples import reader_examples
from snolink_training.components.reader.fitting import Schedule, fit_reader
from snolink_training.components.reader.pretrained import load_pretrained
from snolink_training.components.reader.served import read_reader, write_reader
from snolink_training.corpora.labelled import Label, LabelledNote
from snolink_training.corpora.verdicts import Answer, answer_for
from snolink_training.export.sealing import seal

FRAMES = {"She has": Assertion.PRESENT, "She denies": Assertion.ABSENT, "Her aunt has": Assertion.FAMILY}
NOTES = [
    LabelledNote(name, f"{lead} {name}.", (Label(len(lead) + 1, len(lead) + 1 + len(name), (), assertion),))
    for lead, assertion in FRAMES.items()
    for name in ("gout", "fever", "asthma", "chest pain", "nausea", "anemia")
]
ENCODERS = {
    "bert": lambda size: BertModel(
        BertConfig(vocab_size=size, hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64)
    ),
    "distilbert": lambda size: DistilBertModel(
        DistilBertConfig(vocab_size=size, dim=32, n_layers=2, n_heads=2, hidden_dim=64)
    ),
}


def new_reader(folder, kind="bert", layers=1):
    tokenizer = Tokenizer.from_file(str(open_repository().table(READER_TOKENIZER)))
    torch.manual_seed(0)
    ENCODERS[kind](tokenizer.get_vocab_size()).save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, mask_token="[MASK]").save_pretrained(folder)
    return load_pretrained(str(folder), layers, [note.text for note in NOTES])


@pytest.mark.parametrize("kind", ENCODERS)
def test_any_encoder_learns_and_is_served_and_read_back(bundled, tmp_path, kind):
    reader, out, source = new_reader(tmp_path / "encoder", kind), tmp_path / "repository", bundled.repository
    fit_reader(reader, [(list(reader_examples(NOTES, bundled, reader.cutter())), 1.0)], Schedule(60, 3e-3))
    copy_files(source.path, source.manifest["files"], out)
    write_reader(reader, out)
    assert seal(out, source.manifest) != source.fingerprint
    with closing(embedded_engine(out)) as engine:
        linked = engine.link([f"{lead} pneumonia." for lead in FRAMES])
    assert [mention.assertion for [mention] in linked] == list(FRAMES.values())
    read_back = read_reader(open_repository(out)).network.state_dict()
    for name, weights in reader.network.state_dict().items():
        np.testing.assert_allclose(read_back[name], weights, atol=weights.abs().max().item() / 100)


def test_a_stopped_run_ends_as_an_unbroken_one_would(bundled, tmp_path, monkeypatch):
    whole, broken, resumed = (new_reader(tmp_path / "encoder") for _ in range(3))
    corpora, schedule = [(list(reader_examples(NOTES, bundled, whole.cutter())), 1.0)], Schedule(6)
    fit_reader(whole, corpora, schedule)
    save_whole = fitting.save_whole

    def save_and_stop(state, path):
        save_whole(state, path)
        if state["step"] == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting, "save_whole", save_and_stop)
        fit_reader(broken, corpora, schedule, tmp_path / "checkpoint.pt")
    fit_reader(resumed, corpora, schedule, tmp_path / "checkpoint.pt")
    assert not resumed.network.head.weight.equal(broken.network.head.weight)
    assert resumed.network.head.weight.equal(whole.network.head.weight)


def test_a_last_layer_that_rewrites_only_what_is_judged_gives_the_scores_of_the_whole_encoder(tmp_path, monkeypatch):
    network = new_reader(tmp_path, layers=2).network.eval()
    rows = torch.randint(1, 9, (2, 12, len(Column)), generator=torch.Generator().manual_seed(0))
    rows[0, 2:9, Column.CANDIDATE], rows[1, 1:, Column.CANDIDATE], rows[1, 8:] = 0, 0, 0
    is_judged, focused = rows[:, :, Column.CANDIDATE] > 0, network(rows)
    monkeypatch.setattr(model, "has_bert_layers", lambda _: False)
    whole = network(rows)
    torch.testing.assert_close(focused[is_judged], whole[is_judged])
    assert not torch.allclose(focused[~is_judged], whole[~is_judged])


def test_a_gloss_is_true_where_the_label_is_its_concept_or_a_kind_of_it(bundled, tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "_UNLISTED_SHARE", 0)
    infarction, nstemi, gout = "22298006", "401314000", "90560007"
    notes = [LabelledNote(code, "Had an MI.", (Label(7, 9, (code,)),)) for code in (infarction, nstemi, gout)]
    notes.append(LabelledNote("no finding", "Had an MI.", ()))
    taught = reader_examples(notes, bundled, new_reader(tmp_path).cutter())
    assert [is_true for example in taught for _, is_true in example.glosses] == [True, True, False, False]


def test_what_nobody_judged_teaches_nothing():
    labels = (Label(0, 4, ("90560007",), Assertion.ABSENT), Label(10, 14))
    note = LabelledNote("", "gout, and rash, or a cold cup", labels, rejected=((21, 25),), is_complete=False)
    answers = [answer_for(note, *span) for span in ((0, 4), (10, 14), (21, 25), (26, 29))]
    assert answers == [Answer(True, Assertion.ABSENT), None, Answer(False), None]


def test_an_encoder_that_cannot_be_loaded_is_named(tmp_path):
    with pytest.raises(SetupError, match="cannot load the encoder"):
        load_pretrained(str(tmp_path), 1, [])
