import math
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
import tiny
import torch
from msgspec.structs import replace
from support import fit_model, toy_records

import tutorlens
from tutorlens.core.tasks import TUTOR
from tutorlens.features.batch import Batch
from tutorlens.features.encoders.tokenising import Tokeniser
from tutorlens.fitting import labels, pretrained
from tutorlens.graders.finetuned import loop
from tutorlens.graders.finetuned.classifier import weighted_loss
from tutorlens.graders.finetuned.dropout import QuickDropout
from tutorlens.graders.finetuned.fitting import tokeniser_for
from tutorlens.running.streams import predict_all
from tutorlens.stats.evaluation import evaluate
from tutorlens.training import recipes

RECORDS, HELD_OUT = toy_records(), toy_records(10, seed=1)


def train(encoder, **changes):
    chosen = recipes.load("sysupporter", tiny.settings(encoder("bert"), predict=[], **changes))
    return fit_model(RECORDS, chosen)


def weights(model):
    return torch.cat([tensor.flatten() for tensor in model.predictor.members[0].classifier.state_dict().values()])


def test_weights_and_loss_match_a_worked_example():
    by_class = labels.class_weights(np.array([0, 0, 0, 1, -1]), 2)
    assert by_class.tolist() == pytest.approx([4 / 6, 2])
    logits = torch.tensor([[0.5, 0.5], [0.75, 0.25], [0.1, 0.9]]).log()
    loss = weighted_loss(logits, torch.tensor([0, 1, -1]), torch.tensor(by_class, dtype=torch.float32))
    assert loss.item() == pytest.approx((4 / 6 * math.log(2) + 2 * math.log(4)) / 2)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_tiny_model_learns_two_tasks_at_once(encoder, precision):
    found = evaluate(HELD_OUT, predict_all(train(encoder, epochs=6, precision=precision), HELD_OUT))["tasks"]
    assert min(found["actionability"]["accuracy"], found[TUTOR]["accuracy"]) > 0.9


def test_early_stopping_restores_the_best_weights(encoder, monkeypatch):
    scripted, snapshots, epoch = iter([0.2, 0.9, 0.3, 0.4]), [], loop.Trainer.epoch

    def watched(trainer, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(loop, "score", lambda *_: (0, 0))
            epoch(trainer, *arguments)
        snapshots.append(trainer._model.head.weight.detach().clone())
        return 0

    monkeypatch.setattr(loop.Trainer, "epoch", watched)
    monkeypatch.setattr(loop, "score", lambda *_: (next(scripted), 0))
    (member,) = train(encoder, epochs=20, patience=2).predictor.members
    assert len(member.curve) == 4
    assert [torch.equal(member.classifier.head.weight, snapshot) for snapshot in snapshots] == [
        False,
        True,
        False,
        False,
    ]


def kill_in_second_epoch(monkeypatch):
    """Once. Returns the list that the numbers of the epochs begun go into."""
    epoch = loop.Trainer.epoch
    ran = []

    def killed_once(trainer, number, title):
        ran.append(number)
        if ran == [0, 1]:
            raise KeyboardInterrupt
        return epoch(trainer, number, title)

    monkeypatch.setattr(loop.Trainer, "epoch", killed_once)
    return ran


def test_a_resumed_run_equals_an_unbroken_one(encoder, monkeypatch):
    unbroken = train(encoder, epochs=3)
    ran = kill_in_second_epoch(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train(encoder, epochs=3)
    resumed = train(encoder, epochs=3)
    assert ran == [0, 1, 1, 2]
    assert torch.equal(weights(resumed), weights(unbroken))
    assert resumed.predictor.members[0].curve == unbroken.predictor.members[0].curve


def test_every_layer_is_trained(encoder):
    from transformers import AutoModel

    before = AutoModel.from_pretrained(encoder("bert")).state_dict()
    after = train(encoder).predictor.members[0].classifier.encoder.state_dict()
    assert [name for name, tensor in after.items() if torch.equal(tensor, before[name])] == []


def test_folds_are_averaged_or_the_best_is_kept(encoder):
    ensemble = train(encoder, folds=3, epochs=1).predictor
    each = [
        type(ensemble)(**vars(ensemble) | {"members": [m]}).predict(Batch(HELD_OUT), [TUTOR]).probabilities[TUTOR]
        for m in ensemble.members
    ]
    np.testing.assert_allclose(ensemble.predict(Batch(HELD_OUT), [TUTOR]).probabilities[TUTOR], np.mean(each, axis=0))
    (best,) = train(encoder, folds=3, epochs=1, ensemble="best").predictor.members
    assert best.best["macro_f1"] == max(member.best["macro_f1"] for member in ensemble.members)


def test_a_loss_that_is_not_finite_stops_the_run(encoder):
    with pytest.raises(tutorlens.TutorlensError, match="not finite"):
        train(encoder, learning_rate=1e9)


def test_filled_epochs_give_each_method_the_same_steps(encoder):
    records = [record for at, record in enumerate(RECORDS) if record.labels["actionability"] == "Yes" or at % 4 == 0]
    settings = tiny.settings(encoder("bert"), predict=["actionability"], epochs=1, **{"contextual.models": []})
    steps = {
        fit_model(records, recipes.load("thapar", settings | {method: True})).predictor.members[0].curve[0]["step"]
        for method in ("oversample", "class_weights")
    }
    assert len(steps) == 1


def test_a_checkpoint_of_another_precision_is_not_resumed(encoder, monkeypatch):
    ran = kill_in_second_epoch(monkeypatch)
    monkeypatch.setattr(pretrained, "choose_precision", lambda *_: torch.bfloat16 if len(ran) < 2 else torch.float16)
    with pytest.raises(KeyboardInterrupt):
        train(encoder, precision="auto")
    train(encoder, precision="auto")
    assert ran == [0, 1, 0, 1]


def test_the_first_deberta_runs_in_full_precision():
    from transformers import DebertaConfig

    assert pretrained.choose_precision("auto", torch.device("cuda"), DebertaConfig()) == torch.float32
    with pytest.raises(tutorlens.TutorlensError, match="overflows"):
        pretrained.choose_precision("fp16", torch.device("cuda"), DebertaConfig())


def test_running_out_of_memory_names_the_batch_size(encoder, monkeypatch):
    def too_large(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(loop.Trainer, "epoch", too_large)
    with pytest.raises(tutorlens.TutorlensError, match="batch_size"):
        train(encoder)


def test_the_estimate_counts_the_warm_up():
    assert recipes.load("thapar").fewest_epochs == 13


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta"])
def test_both_texts_reach_the_model_as_its_own_tokenizer_gives_them(encoder, family):
    folder = Path(encoder(family))
    tokeniser = tokeniser_for(folder, recipes.load("thapar", tiny.settings(str(folder), max_length=128)))
    record = RECORDS[0]
    expected = pretrained.load("AutoTokenizer", folder)(record.dialogue.text, record.reply)["input_ids"]
    assert tokeniser.encode(record).ids == expected


def test_sentencepiece_normalises_as_it_was_trained_to(encoder):
    folder = Path(encoder("deberta"))
    tokeniser = tokeniser_for(folder, recipes.load("sysupporter", tiny.settings(str(folder))))
    record = replace(RECORDS[0], reply="3² boxes… of  ４ coins")
    expected = sentencepiece.SentencePieceProcessor(str(folder / "spm.model")).encode(record.reply)
    assert tokeniser.encode(record).ids[1:-1] == expected


def test_a_tokenizer_that_would_drop_the_reply_is_refused(encoder):
    tokenizer = pretrained.load("AutoTokenizer", Path(encoder("bert"))).backend_tokenizer
    tokenizer.post_processor = None
    with pytest.raises(tutorlens.TutorlensError, match="history=false"):
        Tokeniser(tokenizer, history=True, max_length=48)


def test_quick_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = QuickDropout(0.1)(torch.ones(1001, 101))
    assert ((dropped == 0).float().mean().item(), dropped.mean().item()) == pytest.approx((0.1, 1), abs=0.005)
