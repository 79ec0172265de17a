import random
import re
from collections import Counter

import pytest
import tiny
from support import succeed, toy_records, toy_rows, write_jsonl

import tutorlens
from tutorlens.core.tasks import THREE_WAY
from tutorlens.fitting import contextual, noise
from tutorlens.fitting.augment import augment
from tutorlens.fitting.recipe import Noise, Recipe
from tutorlens.graders.finetuned.fitting import parts
from tutorlens.training import recipes

TASKS = {"actionability": THREE_WAY}
WORDS = [f"w{number}" for number in range(40)]
SKEWED = [record for index, record in enumerate(toy_records()) if record.labels["actionability"] == "Yes" or index < 15]


def label_counts(rows):
    return Counter(row.record.labels["actionability"] for row in rows)


@pytest.mark.parametrize(
    ("operation", "kept", "new"), [("insert", 40, 4), ("delete", 36, 0), ("replace", 36, 4), ("swap", 40, 0)]
)
def test_each_operation_touches_a_tenth_of_the_words(operation, kept, new):
    words = noise.corrupt(" ".join(WORDS), Noise(operations=[operation]), ["new"], random.Random(0)).split()
    assert (len(set(words) & set(WORDS)), words.count("new")) == (kept, new)
    assert words != WORDS


def test_noise_on_characters():
    assert len(noise.corrupt("a" * 50, Noise(unit="character", operations=["delete"]), "b", random.Random(0))) == 45


def test_noise_doubles_the_rows_and_keeps_the_labels():
    records = toy_records()
    rows = augment(records, recipes.load("sysupporter"), TASKS)
    assert [row.record for row in rows[:90]] == records
    assert [(row.record.labels, row.record.tutor) for row in rows[90:]] == [(r.labels, r.tutor) for r in records]
    assert sum(row.record.reply != records[row.source].reply for row in rows[90:]) > 85


def test_oversampling_fills_to_the_largest_class_or_the_target():
    assert set(label_counts(augment(SKEWED, Recipe(oversample=True), TASKS)).values()) == {30}
    assert set(label_counts(augment(SKEWED, Recipe(oversample=True, class_rows=12), TASKS)).values()) == {12}


def test_contextual_copies_change_only_free_words_of_the_history(encoder, monkeypatch):
    settings = {"contextual.models": [encoder("roberta"), encoder("bert")], "contextual.protect": ["boxes"]}
    chosen = recipes.load("thapar", settings)
    rows = augment(SKEWED, chosen, TASKS)
    assert set(label_counts(rows).values()) == {30}
    for copy, source, _ in (row for row in rows if row.kind == "contextual"):
        assert (copy.reply, copy.labels) == (SKEWED[source].reply, SKEWED[source].labels)
        before, after = (re.findall(r"\w+|\W", record.dialogue.text) for record in (SKEWED[source], copy))
        changed = [old for old, new in zip(before, after, strict=True) if old != new]
        assert 1 <= len(changed) <= round(0.15 * len(SKEWED[source].dialogue.text.split()))
        assert all(
            word == "shop" or word in SKEWED[source].dialogue.text.split("?")[0].split()[-1:] for word in changed
        )
    monkeypatch.delattr(contextual.Refiller, "rewrite")
    assert augment(SKEWED, chosen, TASKS) == rows, "the second run must come from the cache"


def test_contextual_copies_and_oversampling_compose(encoder):
    settings = {"contextual.models": [encoder("bert")], "contextual.most_copies": 1, "oversample": True}
    kinds = Counter(row.kind for row in augment(SKEWED, recipes.load("thapar", settings), TASKS))
    assert kinds == {"original": 40, "contextual": 10, "oversampled": 40}


def test_no_augmented_row_or_its_problem_reaches_validation(encoder):
    settings = tiny.settings(encoder("bert"), folds=3, oversample=True) | {"noise.copies": 1, "contextual.models": []}
    for fold in range(3):
        training, validation = parts(SKEWED, recipes.load("thapar", settings), TASKS, fold)
        assert validation
        assert all(record in SKEWED for record in validation)
        assert {record.dialogue_id for record in training}.isdisjoint(record.dialogue_id for record in validation)


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_augmented_data_can_be_written_and_read_again(tmp_path, suffix):
    succeed(
        "data",
        "augment",
        write_jsonl(tmp_path / "in.jsonl", toy_rows(4)),
        "--kind",
        "noise",
        "-o",
        out := tmp_path / f"out{suffix}",
    )
    records = list(tutorlens.read(out))
    assert [record.meta["augmentation"] for record in records] == ["original"] * 12 + ["noise"] * 12
    assert [(record.key, record.labels) for record in records[:12]] == [(r.key, r.labels) for r in toy_records(4)]


@pytest.mark.heavy
def test_a_real_masked_language_model_gives_whole_words():
    history = (
        "Tutor: Maria bought 12 fresh apples at the market, and gave half to her brother.\nStudent: 12 - 2 = 10 apples"
    )
    (record,) = tutorlens.read([{"history": history, "reply": "No."}])
    chosen = recipes.load("thapar", {"contextual.models": ["distilbert/distilroberta-base"]})
    (copy,) = contextual.contextual_copies([record], chosen)
    changed = [(old, new) for old, new in zip(history.split(), copy.dialogue.text.split(), strict=True) if old != new]
    assert len(changed) == 3
    assert all(
        old.strip(",.") in "Maria bought fresh apples market gave brother" and new.strip(",.").isalpha()
        for old, new in changed
    )
