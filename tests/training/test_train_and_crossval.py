import json

import pytest
from support import HABITS, HISTORY, fit_model, graded, read_jsonl, refuse, succeed, toy_records, toy_rows, write_jsonl

import tutorlens
from tutorlens.core.tasks import TUTOR
from tutorlens.training import crossval, fit, left_out, recipes

QUICK = ("--set", "style_data=0", "--set", "folds=2")


def own_rows(seed=0):
    """A new task, labelled on only some rows."""
    rows = toy_rows(seed=seed)
    return [
        row | ({"asks": "open" if "?" in row["reply"] else "closed"} if index % 4 else {})
        for index, row in enumerate(rows)
    ]


def test_own_tutors_tasks_and_partial_labels(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "fast"\n[tasks.asks]\nlabels = ["open", "closed"]\n')
    source, new = (write_jsonl(tmp_path / f"{seed}.jsonl", own_rows(seed)) for seed in (0, 1))
    succeed("train", source, "--recipe", tmp_path / "mine.toml", "-o", folder := tmp_path / "model", *QUICK)
    model = tutorlens.load(folder)
    assert (list(model.tasks), model.tutors) == (["actionability", "asks"], ("ada", "bo", "cy"))
    found = json.loads(succeed("evaluate", new, "--model", folder, "--json").stdout)
    assert [figures["accuracy"] > 0.95 for figures in found["tasks"].values()] == [True] * 3
    assert found["trained_on"] == 0
    assert "trained on the problems of 90" in succeed("evaluate", source, "--model", folder).stderr
    assert graded(new, "--model", folder)[0]["grader"].startswith("mine@")
    assert "asks" in succeed("compare", new, "--baseline", "ada", "--candidate", "bo", "--model", folder).stdout


def test_one_seed_gives_one_model(tmp_path):
    def grader(rows, seed):
        succeed(
            "train",
            write_jsonl(tmp_path / "in.jsonl", rows),
            "--recipe",
            "fast",
            "-o",
            tmp_path / "m",
            "--seed",
            seed,
            *QUICK,
        )
        return tutorlens.load(tmp_path / "m").grader

    assert grader(toy_rows(), 1) == grader(toy_rows()[::-1], 1) != grader(toy_rows(), 2)


def test_tutor_effects_keep_a_tutors_level_from_its_style():
    """Ada gets Yes more often than Bo, and nothing but their habits tells the replies apart."""
    rows = [
        row | {"reply": HABITS[row["tutor"]], "actionability": "Yes" if number % 5 < wins else "No"}
        for tutor, wins in (("ada", 4), ("bo", 1))
        for number, row in enumerate(row for row in toy_rows(200) if row["tutor"] == tutor)
    ]
    records = list(tutorlens.read(rows))

    def gap(scale):
        settings = {"style_data": 0, "harden": 0, "misplaced": 0, "relevance": False, "tutor_effects": scale}
        model = fit_model(records, recipes.load("fast", settings), {"actionability": ("Yes", "No")})
        ada, bo = (r.predictions["actionability"].probabilities["Yes"] for r in model.grade([records[0], records[-1]]))
        return ada - bo

    assert gap(0) > 0.5
    assert gap(10) < 0.15


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows())
    assert "not just a model" in refuse("train", source, "--recipe", "fast", "-o", tmp_path)
    assert source.exists()


def test_nothing_is_fitted_on_a_scored_problem_or_tutor(monkeypatch):
    fits, real_fit, real_predict = [], fit.fitted, crossval.predict_all

    def watched_predict(model, scored):
        fits[-1] = (fits[-1], scored)
        return real_predict(model, scored)

    monkeypatch.setattr(fit, "fitted", lambda records, *rest: fits.append(records) or real_fit(records, *rest))
    for module in (crossval, left_out):
        monkeypatch.setattr(module, "predict_all", watched_predict)
    figures, results = crossval.cross_validate(toy_records(), recipes.load("logistic-regression"), unseen_tutor=True)
    assert len(fits) == 5 * (1 + 3 + 3)  # with every tutor, without each, and without each pair
    assert all({r.dialogue for r in training}.isdisjoint(r.dialogue for r in scored) for training, scored in fits)
    assert all({r.tutor for r in training}.isdisjoint(r.tutor for r in scored) for training, scored in fits[5:])
    assert [result.key for result in results] == [record.key for record in toy_records()]
    assert figures["unseen_tutor"]["pair_accuracy"] == figures["assigned"]["macro_f1"] == 1


def test_saved_folds_score_the_same_in_evaluate(tmp_path):
    rows = [row | ({"actionability": "No"} if index % 7 == 0 else {}) for index, row in enumerate(toy_rows())]
    source, out = write_jsonl(tmp_path / "in.jsonl", rows), tmp_path / "folds.jsonl"
    first = json.loads(
        succeed(
            "crossval", source, "--recipe", "fast", "--json", "-o", out, *QUICK, "--set", "unknown_tutor=false"
        ).stdout
    )
    write_jsonl(out, read_jsonl(out)[::-1])
    assert json.loads(succeed("evaluate", source, "--predictions", out, "--json").stdout)["tasks"] == first["tasks"]
    assert list(first["tasks"]) == ["actionability", TUTOR]
    assert "folds:5|seed:0" in first["signature"]


def test_measuring_stores_the_error_of_a_difference(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows())
    succeed("train", source, "--recipe", "logistic-regression", "--measure", "-o", tmp_path / "m")
    assert set(tutorlens.load(tmp_path / "m").manifest.difference_error) == {"actionability", "score"}
    assert "pair accuracy" in (tmp_path / "m" / "README.md").read_text("utf-8")
    assert (
        "mean pair accuracy" in succeed("crossval", source, "--recipe", "logistic-regression", "--unseen-tutor").stdout
    )


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_bundled_models_come_from_their_recipes(name):

    import msgspec

    from tutorlens.graders.folder import locate, read_manifest

    manifest = read_manifest(locate(name))
    assert manifest.recipe == msgspec.to_builtins(recipes.load(name))
    assert "score" in manifest.difference_error


def test_identify_says_when_an_author_means_nothing(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [{"history": HISTORY, "reply": reply} for reply in ("", "Try again.")])
    assert "empty-reply: 1 of the replies" in succeed("identify", source).stderr


def test_tutors_named_by_a_model_are_not_credited_to_people(tmp_path):
    rows = [{key: row[key] for key in ("history", "reply", "tutor")} | {"label_source": "model"} for row in toy_rows()]
    source = write_jsonl(tmp_path / "in.jsonl", rows)
    assert "against a model's labels" in succeed("crossval", source, "--recipe", "logistic-regression").stdout
