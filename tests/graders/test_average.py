import json

import pytest
from support import fit_model, graded, refuse, succeed, toy_records, toy_rows, write_jsonl

import tutorlens
from tutorlens.training import recipes

RECIPE = """
method = "average"
members = ["logistic-regression", { extends = "extra-trees", trees = 5 }]
weights = [3, 1]
"""


@pytest.fixture
def recipe(tmp_path):
    (path := tmp_path / "mean.toml").write_text(RECIPE)
    return path


def test_it_is_the_weighted_mean_of_its_members_also_once_stored(recipe, tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows())
    for _ in range(2):  # the second replaces the first
        succeed("train", source, "--recipe", recipe, "-o", tmp_path / "model")
    new = write_jsonl(tmp_path / "new.jsonl", toy_rows(2, seed=1))
    alone = [fit_model(toy_records(), own).grade(tutorlens.read(new)) for own in recipes.load(str(recipe)).recipes]
    first, second = ([grade.predictions["actionability"].probabilities["Yes"] for grade in own] for own in alone)
    found = [
        row["predictions"]["actionability"]["probabilities"]["Yes"]
        for row in graded(new, "--model", tmp_path / "model")
    ]
    assert found == pytest.approx([(3 * a + b) / 4 for a, b in zip(first, second, strict=True)], abs=1e-6)
    next((tmp_path / "model" / "member-1").iterdir()).write_text("")
    assert "damaged" in refuse("grade", new, "--model", tmp_path / "model")


@pytest.mark.parametrize(
    ("setting", "message"),
    [("weights=[1]", "one for each"), ("members=fast", "two recipes"), ("members=fast,fsat", "Did you mean 'fast'")],
)
def test_faults(recipe, setting, message):
    assert message in refuse("crossval", "in.jsonl", "--recipe", recipe, "--set", setting)


def test_crossval_opens_with_the_paired_test(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows())
    command = ("crossval", source, "--recipe", "logistic-regression", "--against", "logistic-regression")
    assert succeed(*command).stdout.startswith("Macro-F1 of this recipe minus logistic-regression")
    (key, against), *_ = json.loads(succeed(*command, "--json").stdout).items()
    assert (key, against["tasks"]["actionability"]["difference"]) == ("against", 0)


def test_the_paired_test_covers_assigned_authors(tmp_path):
    rows = toy_rows()
    for row in rows[::2]:
        row["reply"] = row["reply"].split(maxsplit=3)[-1]  # Without the tutor's habit, so that errors are made.
    source = write_jsonl(tmp_path / "in.jsonl", rows)
    stump = tmp_path / "stump.toml"
    stump.write_text('extends = "extra-trees"\ntrees = 1')
    command = ("crossval", source, "--recipe", "logistic-regression", "--against", stump)
    ours = json.loads(succeed(*command, "--json").stdout)
    theirs = json.loads(succeed("crossval", source, "--recipe", stump, "--json").stdout)
    gap = ours["assigned"]["macro_f1"] - theirs["assigned"]["macro_f1"]
    assert gap != 0
    assert ours["against"]["assigned"]["difference"] == pytest.approx(gap)
    assert "tutor, assigned" in succeed(*command).stdout.split("\n\n")[0]


def test_a_variant_does_not_inherit_its_description(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows())
    succeed("train", source, "--recipe", "extra-trees", "--set", "method=logistic-regression", "-o", tmp_path / "model")
    assert recipes.description("extra-trees") not in (tmp_path / "model" / "README.md").read_text("utf-8")
    (tmp_path / "own.toml").write_text('extends = "accurate"\nencoder = "other"')
    assert recipes.load(str(tmp_path / "own.toml")).description == "A variant of accurate"


def test_an_edited_copy_of_a_recipe_gets_a_true_card(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows())
    (tmp_path / "own.toml").write_text(succeed("recipe", "extra-trees").stdout.replace("trees = ", "trees = 7  # "))
    succeed("train", source, "--recipe", tmp_path / "own.toml", "-o", tmp_path / "model")
    written = (tmp_path / "model" / "README.md").read_text("utf-8")
    assert "A variant of extra-trees" in written
    assert "    trees: 7\n" in written
