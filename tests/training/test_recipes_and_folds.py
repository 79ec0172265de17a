import importlib.util

import pytest
from support import refuse, succeed, toy_records, toy_rows, write_jsonl

import tutorlens
from tutorlens.fitting import folds
from tutorlens.stats.problems import problem_groups
from tutorlens.training import recipes


@pytest.mark.parametrize("name", recipes.built_in())
def test_a_printed_recipe_loads_as_the_same(tmp_path, name):
    (tmp_path / f"{name}.toml").write_text(succeed("recipe", name).stdout, encoding="utf-8-sig")
    needed = {"judge.model": "any"} if name == "judge" else {}
    assert recipes.load(str(tmp_path / f"{name}.toml"), needed) == recipes.load(name, needed)


def test_settings_override():
    settings = recipes.parse_settings(
        ["encoder=my/model", "epochs=3", "noise.ratio=0.2", "predict=coherence,actionability"], 7
    )
    found = recipes.load("sysupporter", settings)
    assert (found.encoder, found.epochs, found.noise.ratio, found.noise.copies, found.seed) == (
        "my/model",
        3,
        0.2,
        1,
        7,
    )
    assert found.predict == ["coherence", "actionability"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--recipe fsat", "Did you mean 'fast'?"),
        ("--recipe fast --set epoch=3", "Did you mean 'epochs'?"),
        ("--recipe fast --set noise.unit=letter", "Choose from: character, word"),
        ("--recipe fast --set folds=0", "folds: Expected `int` >= 1"),
        ("--recipe fast --set predict=tone", "unknown task"),
        ("--recipe sysupporter --set folds=31", "too few for 31 folds"),
        ("--recipe sysupporter --set encoder=./nowhere", "no such folder"),
        ("--recipe thapar", "nothing to learn"),
    ],
)
def test_mistakes_are_reported_before_training(tmp_path, flags, expected):
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows())
    assert expected in refuse("train", source, "-o", tmp_path / "model", *flags.split())
    assert not (tmp_path / "model").exists()


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert 'pip install ".[finetune]"' in refuse("train", "-", "--recipe", "thapar", "-o", tmp_path)


def test_folds_depend_on_the_data_and_the_seed_alone():
    records = toy_records()
    forward = folds.assign(records, 5, 0).tolist()
    assert folds.assign(records[::-1], 5, 0).tolist() == forward[::-1]
    assert folds.assign(records, 5, 1).tolist() != forward


def test_one_problem_is_one_group_whatever_follows_it():
    histories = [
        "Tutor: Add 2 and 30.\nStudent: 5",
        "Tutor: The question is: Add 2 and 30.\nStudent: 6",
        "Tutor: Add 2 and 31.\nStudent: 5",
    ]
    first, second, third = problem_groups(list(tutorlens.read({"history": text, "reply": ""} for text in histories)))
    assert first == second != third


def test_greetings_are_not_problems():
    def groups(*histories):
        return len(set(problem_groups(list(tutorlens.read({"history": text, "reply": ""} for text in histories)))))

    assert groups(*(f"Tutor: Welcome to Year 7 maths!\nStudent: What is {n} x 8?" for n in range(5))) == 5
    assert (
        groups(*(f"Tutor: Hi {name}! Tom has 5 and eats 2. Question: how many?\nStudent: {name}" for name in "AB")) == 1
    )


def test_mrbench_problems_never_cross_folds(data):
    records = list(tutorlens.read("mrbench", data / "MRBench_V1.json"))
    fold_of = folds.assign(records, 5, 0)
    for key in (
        lambda r: r.dialogue.hash,
        lambda r: r.dialogue.turns[0].text if len(r.dialogue.turns[0].text) > 200 else r.dialogue.hash,
    ):
        assert len({(key(record), fold) for record, fold in zip(records, fold_of, strict=True)}) == len(
            set(map(key, records))
        )


def test_a_key_of_another_method_is_noticed_and_a_revision_goes_with_its_encoder():
    assert recipes.unused_keys(recipes.load("fast"), ["epochs", "hidden", "seed"]) == ["epochs"]
    assert recipes.load("accurate", {"encoder": "other/model"}).revision == "" != recipes.load("accurate").revision
