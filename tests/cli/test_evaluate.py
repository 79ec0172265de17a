import json
import zipfile

import pytest
from support import graded, refuse, succeed, toy_rows, write_jsonl


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "labels.jsonl", toy_rows())


def evaluated(*arguments):
    return json.loads(succeed("evaluate", *arguments, "--json").stdout)


def test_the_figures_that_say_whether_to_trust_it(source):
    found = evaluated(source)
    figures = found["tasks"]["actionability"]
    assert figures["majority"]["accuracy"] == pytest.approx(1 / 3)
    assert figures["auc"] > 0.9
    assert sum(own["human"] for own in figures["tutors"].values()) == pytest.approx(1)
    assert "too few" in found["warnings"][0]
    assert max(map(len, succeed("evaluate", source).stdout.splitlines())) <= 80


def test_plain_yes_and_no(tmp_path):
    rows = [
        row | {"actionability": row["actionability"] == "Yes", "revealing_of_the_answer": "yn"[i % 2]}
        for i, row in enumerate(toy_rows())
    ]
    found = evaluated(write_jsonl(tmp_path / "in.jsonl", rows))["tasks"]
    assert found["actionability"]["plain_labels"]
    assert "actionability (y/n)" in succeed("evaluate", tmp_path / "in.jsonl").stdout
    assert found["revealing_of_the_answer"]["labels"] == ["No", "Yes"]


def test_missing_and_doubled_predictions_are_errors(source, tmp_path):
    rows, path = graded(source), tmp_path / "p.jsonl"
    assert "no prediction for 1 of" in refuse("evaluate", source, "--predictions", write_jsonl(path, rows[1:]))
    assert "line 91: is a second prediction" in refuse(
        "evaluate", source, "--predictions", write_jsonl(path, [*rows, rows[0]])
    )


def test_a_paired_test_of_two_graders(source, tmp_path):
    def grader(name, label_of):
        rows = graded(source)
        for row, given in zip(rows, toy_rows(), strict=True):
            row["grader"], row["predictions"]["actionability"]["label"] = name, label_of(given)
        return write_jsonl(tmp_path / f"{name}.jsonl", rows)

    perfect, constant = grader("perfect", lambda row: row["actionability"]), grader("constant", lambda row: "Yes")
    found = evaluated(source, "--predictions", perfect, "--against", constant)["against"]["tasks"]["actionability"]
    assert (found["difference"], found["p_value"] < 0.01) == (pytest.approx(1 - 1 / 6), True)
    assert (
        evaluated(source, "--predictions", perfect, "--against", perfect)["against"]["tasks"]["actionability"][
            "p_value"
        ]
        == 1
    )


def test_the_bundled_model_admits_to_its_training_data(data):
    assert evaluated(data / "MRBench_V2.json")["trained_on"] == 1655


def test_the_submission_that_it_wrote_is_scored(source, tmp_path):
    succeed("grade", source, "-o", archive := tmp_path / "submission.zip")
    with zipfile.ZipFile(archive) as opened:
        plain = opened.extract("predictions.json", tmp_path)
    expected = evaluated(source)["tasks"]["actionability"]
    for predictions in (archive, plain):
        found = evaluated(source, "--predictions", predictions)["tasks"]["actionability"]
        assert (found["confusion"], found["auc"]) == (expected["confusion"], None)
    succeed("evaluate", source, "--predictions", archive, "--report", tmp_path / "page.html")


def test_authors_in_a_submission_with_anonymous_tutors(source, tmp_path):
    entries = {}
    for row in toy_rows():
        entry = entries.setdefault(row["dialogue_id"], {"conversation_history": row["history"], "tutor_responses": {}})
        guess = {"Tutor_Identification": "ada" if row["tutor"] == "ada" else "bo"}
        entry["tutor_responses"][f"Tutor_{len(entry['tutor_responses'])}"] = {
            "response": row["reply"],
            "annotation": guess,
        }
    (path := tmp_path / "predictions.json").write_text(json.dumps(list(entries.values())))
    assert evaluated(source, "--predictions", path)["tasks"]["tutor_identification"]["accuracy"] == pytest.approx(2 / 3)


def test_anyones_table_against_yes_and_no(tmp_path):
    shares = {"Yes": (0.8, 0.1), "To some extent": (0.05, 0.85), "No": (0.1, 0.1)}
    truth = [row | {"actionability": row["actionability"] != "No"} for row in toy_rows(60)]
    table = []
    for row in toy_rows(60):
        yes, partly = shares[row["actionability"]]
        table.append({"history": row["history"], "reply": row["reply"], "actionability.Yes": yes})
        table[-1]["actionability.To some extent"] = partly
    arguments = (
        write_jsonl(tmp_path / "truth.jsonl", truth),
        "--predictions",
        write_jsonl(tmp_path / "p.jsonl", table),
    )
    found = evaluated(*arguments)["tasks"]["actionability"]
    assert (found["auc"], found["lenient"]["macro_f1"]) == (1, 1)
    assert succeed("evaluate", *arguments).stdout.split("\n\n")[-1].startswith("actionability: trust it.")
    write_jsonl(arguments[2], [row | {"actionability": "Yes"} for row in truth])
    assert evaluated(*arguments)["tasks"]["actionability"]["answer"] == "don't trust it"
    write_jsonl(arguments[0], truth[:8])
    assert evaluated(*arguments)["tasks"]["actionability"]["answer"] == "too few labels"
