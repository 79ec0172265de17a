"""`tutorlens.train`, `evaluate` and `crossval`, and the recipe that picks its encoder."""

import json
import tomllib

import pandas
import pytest
import tiny
import torch
from support import refuse, succeed, toy_rows, write_jsonl

import tutorlens
from tutorlens.training import recipes

BASELINE = "logistic-regression"


def printed(*command):
    return json.loads(succeed(*command, "--json").stdout)


def test_the_library_returns_what_the_commands_print(tmp_path):
    path, folder = write_jsonl(tmp_path / "in.jsonl", toy_rows()), tmp_path / "model"
    frame = pandas.DataFrame(toy_rows())
    assert tutorlens.train(frame, BASELINE, folder) == printed("train", path, "--recipe", BASELINE, "-o", folder)
    assert tutorlens.crossval(frame, BASELINE) == printed("crossval", path, "--recipe", BASELINE)
    for data in (frame, path, [path], toy_rows(), tutorlens.read(path)):
        assert tutorlens.evaluate(data, folder) == printed("evaluate", path, "--model", folder)
    records = list(tutorlens.read(path))
    tutorlens.write_submission(records, tutorlens.load(folder).identify(records), zipped := tmp_path / "out.zip")
    assert tutorlens.evaluate(path, predictions=zipped)["tasks"]["tutor_identification"]["accuracy"] > 0.9


def test_a_submission_pairs_each_reply_with_its_own_result(tmp_path):
    frame = pandas.DataFrame(toy_rows()).set_index(["dialogue_id", "tutor"])
    tutorlens.train(frame, BASELINE, tmp_path / "model")
    results = tutorlens.load(tmp_path / "model").identify(tutorlens.read(frame))
    tutorlens.write_submission(frame, reversed(results), zipped := tmp_path / "out.zip")
    assert tutorlens.evaluate(frame, predictions=zipped)["tasks"]["tutor_identification"]["accuracy"] > 0.9
    with pytest.raises(tutorlens.TutorlensError, match="no prediction for 1 of"):
        tutorlens.write_submission(frame, results[1:], zipped)
    with pytest.raises(tutorlens.TutorlensError, match="1 of the results match no record"):
        tutorlens.write_submission(frame[1:], results, zipped)
    with pytest.raises(tutorlens.TutorlensError, match="takes a name or a path"):
        tutorlens.evaluate(frame, predictions=results)


def test_a_file_s_key_that_changes_nothing_is_named(tmp_path):
    (path := tmp_path / "mine.toml").write_text('extends = "identifier"\nrevision = "abc"\n')
    assert "revision changes nothing, since the method average" in succeed("recipe", path).stderr


def test_train_names_tutors_that_differ_only_in_case(tmp_path):
    rows = [row | {"tutor": row["tutor"].swapcase()} if at % 5 == 0 else row for at, row in enumerate(toy_rows())]
    path = write_jsonl(tmp_path / "in.jsonl", rows)
    assert "are taken as different tutors" in succeed("train", path, "--recipe", BASELINE, "-o", tmp_path / "m").stderr


def test_train_names_the_labels_that_it_ignores(tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", [row | {"is_kind": at % 2} for at, row in enumerate(toy_rows())])
    flags = ("--recipe", BASELINE, "--set", "predict=tutor_identification", "-o", tmp_path / "model")
    said = succeed("train", path, *flags).stderr
    assert ("'is_kind' is ignored" in said, "actionability are not learned" in said) == (True, True)


def test_a_file_s_resolved_settings_are_a_recipe_too(tmp_path):
    (path := tmp_path / "mine.toml").write_text('extends = "identifier"\nseed = 3\n')
    resolved = succeed("recipe", path).stdout
    assert tomllib.loads(resolved)["members"][1]["folds"] == 5
    expected = recipes.load(str(path))
    path.write_text(resolved)
    assert recipes.load(str(path)) == expected


@pytest.mark.parametrize(("has_a_gpu", "name"), [(True, "roberta-base"), (False, "all-MiniLM-L6-v2")])
def test_the_identifier_takes_the_best_encoder_for_the_machine(monkeypatch, has_a_gpu, name):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_a_gpu)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    assert recipes.ready("identifier", {}).recipes[1].encoder.endswith(name)
    assert recipes.ready("identifier", {"device": "cpu"}).recipes[1].encoder.endswith("all-MiniLM-L6-v2")


def test_the_card_names_the_encoder_that_was_used(encoder, tmp_path):
    member = {
        "extends": "sysupporter",
        "encoder": "too/large",
        "device": "cpu",
        "on_cpu": tiny.settings(encoder("bert")),
    }
    tutorlens.train(toy_rows(), "identifier", tmp_path / "model", settings={"members": [BASELINE, member]})
    card = (tmp_path / "model" / "README.md").read_text()
    assert f"Method: average, on {encoder('bert')} at revision (a folder)." in card.replace("\\", "")
    records = list(tutorlens.read(toy_rows(5, seed=1)))
    found = tutorlens.load(tmp_path / "model").identify(records, distinct=True)
    assert [own.predictions["tutor_identification"].label for own in found] == [own.tutor for own in records]


def test_a_mistyped_key_for_the_cpu_is_named():
    assert "on_cpu" in refuse("train", "x", "--recipe", "sysupporter", "--set", "on_cpu.epoch=2", "-o", "model")
