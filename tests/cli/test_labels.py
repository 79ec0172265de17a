"""`label`, and `--labels`."""

import csv
import json
import random
import re
import socket
import urllib.request

import pytest
from fastapi.testclient import TestClient
from support import cli, graded, read_jsonl, refuse, spawn, succeed, write_jsonl

import tutorlens
from tutorlens.core.questions import BUILT_IN
from tutorlens.core.tasks import CORE
from tutorlens.formats import results as writers
from tutorlens.labelling.drawing import draw
from tutorlens.labelling.label_file import LabelFile
from tutorlens.web.labelling import create_app

NAMES = ("--baseline", "old", "--candidate", "new")
# No offline model can see that the first of these misleads.
REPLIES = {"old": "Not quite. Should you take {each} away instead?", "new": "Not quite. Should you multiply by {each}?"}


def rows(dialogues=80):
    found = []
    for number in range(dialogues):
        boxes, each = number + 11, number % 7 + 3
        history = f"Tutor: There are {boxes} boxes of {each} pens. How many pens?\nStudent: {boxes + each}"
        for tutor, reply in REPLIES.items():
            found.append(
                {"id": f"{tutor}-{number}", "history": history, "tutor": tutor, "reply": reply.format(each=each)}
            )
    return found


def labelled(row, rng=None, **columns):
    is_good = ("multiply" in row["reply"]) != bool(rng and rng.random() < 0.15)
    return row | dict.fromkeys(CORE, "Yes" if is_good else "No") | columns


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", rows())


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def compared(*arguments):
    return json.loads(succeed("compare", *arguments, *NAMES, "--json").stdout)


def test_labels_settle_what_the_grader_cannot(source, tmp_path):
    assert compared(source)["verdict"] == "can't tell"
    advice = succeed("compare", source, *NAMES).stdout
    assert ("--labels" in advice, "judge" in advice, re.search(r"\d more dialogues", advice)) == (True, True, None)
    succeed("label", source, "-o", path := tmp_path / "sheet.csv", "--sample", "60")
    rng = random.Random(0)
    labels = write_jsonl(tmp_path / "labels.jsonl", [labelled(row, rng) for row in sheet(path)])
    found = compared(source, "--labels", labels, "--fail-if-worse")
    score = found["dimensions"]["score"]
    assert (found["decision"], score["rests_on"], score["labelled"]) == ("ship", "human", 60)
    assert score["interval"][0] < 0.7 < score["interval"][1]
    assert score["candidate"] - score["baseline"] == pytest.approx(score["difference"])
    assert (found["gate"]["rests_on"], found["dimensions"]["coherence"]["rests_on"]) == ("people's labels", "grader")
    assert "picked by hand void" in " ".join(succeed("compare", source, *NAMES, "--labels", labels).stdout.split())
    table = succeed("grade", source, "--labels", labels).stdout
    assert table.startswith("new is better than old.")
    failed = cli("grade", source, "--labels", labels, "--require", "score>=0.5")
    assert re.fullmatch(
        r"gate failed: score>=0.5 is missed by .* \(old\).* people's labels\. It covers .*",
        failed.stderr.split("\n")[-2],
    )
    succeed("grade", source, "-o", saved := tmp_path / "saved.csv")
    assert compared(saved, "--labels", labels, "--fail-if-worse") == found


def test_no_more_labels_are_asked_for_than_there_are_replies(source, tmp_path):
    rng = random.Random(3)
    guesses = [row | dict.fromkeys(CORE, rng.choice(["Yes", "No"])) for row in rows(20)]
    labels = write_jsonl(tmp_path / "labels.jsonl", guesses)
    score = compared(source, "--labels", labels)["dimensions"]["score"]
    assert (score["verdict"], score["more_labels"] > 10, score["more_dialogues"]) == ("can't tell", True, None)
    advice = " ".join(succeed("compare", source, *NAMES, "--labels", labels).stdout.split())
    assert (score["more_labels"] > 160 - 40, "more labels" in advice, "too few to confirm" in advice) == (
        True,
        False,
        True,
    )


def test_sources_raters_and_strays(source, tmp_path):
    rng = random.Random(1)
    ann = write_jsonl(tmp_path / "ann.jsonl", [labelled(row) for row in rows(20)])
    stray = labelled(rows(1)[0], reply="Never said.")
    ben = write_jsonl(tmp_path / "ben.jsonl", [*(labelled(row, rng, rater="ben") for row in rows(10)), stray])
    contrary = {"label_source": "model", "coherence": "Yes", "coherence.Yes": 0.75, **dict.fromkeys(CORE, "No")}
    model = write_jsonl(tmp_path / "model.jsonl", [row | contrary for row in rows()])
    files = ("--labels", ann, "--labels", ben, "--labels", model)
    found = compared(source, *files)
    assert (found["dimensions"]["score"]["rests_on"], found["verdict"]) == ("human", "better")
    coherence = found["dimensions"]["coherence"]
    assert (coherence["rests_on"], coherence["baseline"]) == ("model", pytest.approx(0.75))
    assert found["labels"]["first_unmatched"] == [f"{ben}, line 21"]
    agreement = found["labels"]["agreement"]["actionability"]
    assert (agreement["replies"], 0.5 < agreement["agreement"] < 1) == (20, True)
    assert f"{ben}, line 21" in succeed("grade", source, *files).stderr
    assert "no label matches" in refuse("compare", source, *NAMES, "--labels", write_jsonl(ben, [stray]))
    assert "has no labels yet" in refuse("grade", source, "--labels", write_jsonl(ben, rows(3)))
    assert "line 1: unknown actionability label" in refuse(
        "grade", source, "--labels", write_jsonl(ben, [stray | {"actionability": "Yse"}])
    )


def test_too_few_labels_leave_the_grader_alone_and_say_so(source, tmp_path):
    labels = write_jsonl(tmp_path / "labels.jsonl", [labelled(row) for row in rows(3)])
    assert compared(source, "--labels", labels)["rests_on"] == "the bundled model fast alone"
    assert "The score is not corrected" in succeed("compare", source, *NAMES, "--labels", labels).stdout


def test_picked_labels_are_noticed(tmp_path):
    mixed = [
        row | {"reply": "Good job.", "applicable": True} if number % 4 == 0 else row
        for number, row in enumerate(rows())
    ]
    worst = write_jsonl(tmp_path / "labels.jsonl", [labelled(row) for row in mixed[::4]][:20])
    assert "don't look random" in succeed("grade", write_jsonl(tmp_path / "in.jsonl", mixed), "--labels", worst).stderr


def test_a_sample_is_seeded_blind_and_keeps_pairs(source, tmp_path):
    def sample(name, *flags, file=source):
        succeed("label", file, "-o", tmp_path / name, *flags)
        return sheet(tmp_path / name)

    small = sample("small.csv", "--sample", "19")
    assert (len(small), len({row["history"] for row in small})) == (20, 10)
    assert not re.search(r"\b(old|new)\b", str(small))
    assert {row["actionability"] for row in small} == {""}
    assert len({"multiply" in row["reply"] for row in small[::2]}) == 2
    backwards = write_jsonl(tmp_path / "backwards.jsonl", rows()[::-1])
    larger = sample("larger.csv", "--sample", "40", file=backwards)
    assert larger == small + sample("rest.csv", "--sample", "20", "--labels", tmp_path / "small.csv")
    assert sample("other.csv", "--sample", "20", "--seed", "1") != small
    assert "never overwritten" in refuse("label", source, "-o", tmp_path / "small.csv")


def test_a_label_outlasts_what_a_spreadsheet_does_to_its_text(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [row | {"reply": "- " + row["reply"]} for row in rows(10)])
    succeed("label", source, "-o", path := tmp_path / "sheet.csv")
    assert sheet(path)[0]["reply"].startswith("'- ")
    labels = write_jsonl(tmp_path / "labels.jsonl", map(labelled, sheet(path)))
    assert compared(source, "--labels", labels)["labels"]["unmatched"] == 0


def file_of(page):
    return re.search(r'data-file="(\w+)"', page)[1]


@pytest.mark.parametrize("other", ["rater", "copy", "successor"])
def test_a_stale_page_saves_into_its_own_file_alone(source, tmp_path, other):
    def start(path, rater=None):
        (file := LabelFile(path)).extend(draw(tutorlens.read(source), 4, 0), rater)
        return TestClient(create_app(file, {"actionability": BUILT_IN["actionability"]}), base_url="http://localhost")

    page = start(first := tmp_path / "first.jsonl").get("/").text
    answer = {"reply_id": read_jsonl(first)[0]["reply_id"], "labels": {"actionability": "No"}, "file": file_of(page)}
    second = tmp_path / "second.jsonl"
    if other == "copy":
        second.write_bytes(first.read_bytes())
    assert start(first).post("/labels", json=answer).status_code == 200
    if other == "successor":
        first.rename(second)
        second = first
    refused = start(second, "ben" if other == "rater" else None).post("/labels", json=answer)
    assert (refused.status_code, "another label file" in refused.text) == (422, True)
    assert "actionability" not in second.read_text()


def test_force_starts_a_pages_file_again_only_if_it_cannot_be_resumed(source, tmp_path):
    (file := LabelFile(tmp_path / "labels.jsonl")).path.touch()
    file.extend(drawn := draw(tutorlens.read(source), 4, 0), None)
    file.save(file.rows()[0]["reply_id"], {"actionability": "No"})
    file.extend(drawn, None, force=True)
    assert file.rows()[0]["actionability"] == "No"
    file.extend(draw(tutorlens.read(source), 2, 1), None, force=True)
    assert len(file.rows()) == 2


def test_the_pages_routes(source, tmp_path):
    file = LabelFile(tmp_path / "labels.jsonl")
    file.extend(draw(tutorlens.read(source), 4, 0), "ann")
    client = TestClient(create_app(file, {"actionability": BUILT_IN["actionability"]}), base_url="http://localhost")
    items = client.get("/items")
    assert not re.search(r"\b(old|new|score)\b", items.text)
    answer = {"reply_id": items.json()[1]["reply_id"], "labels": {"actionability": "No"}}
    answer["file"] = file_of(client.get("/").text)
    assert client.post("/labels", json=answer, headers={"Origin": "https://example.com"}).status_code == 403
    assert client.get("/items", headers={"Host": "example.com"}).status_code == 403
    for bad in ({"reply": "x"}, {"actionability": "Maybe"}):
        assert client.post("/labels", json=answer | {"labels": bad}).status_code == 422
    assert client.post("/labels", json=answer).status_code == 200
    file.extend(draw(tutorlens.read(source), 8, 0), None)
    assert [row.get("actionability") for row in file.rows()] == [None, "No", *[None] * 6]
    before = file.path.read_bytes()
    assert "never overwritten" in refuse("label", source, "-o", file.path, "--sample", "8", "--seed", "1")
    assert "another rater's" in refuse("label", source, "-o", file.path, "--rater", "ben")
    assert file.path.read_bytes() == before


def serve(source, path):
    process = spawn("label", source, "-o", path, "--sample", "4", "--port", "0", text=True)
    return process, re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]


def test_a_second_page_on_one_file_is_refused(source, tmp_path):
    process, _ = serve(source, path := tmp_path / "labels.jsonl")
    (link := tmp_path / "link.jsonl").symlink_to(path)
    with process, spawn("label", source, "-o", link, "--sample", "8", "--force", text=True) as second:
        said = second.stderr.readline()
        second.kill()
        process.kill()
    assert ("open in another" in said, len(read_jsonl(path))) == (True, 4)
    with serve(source, path)[0] as process:
        process.terminate()
    assert not list(tmp_path.glob(".*"))


def test_an_answer_survives_a_kill(source, tmp_path):
    process, url = serve(source, path := tmp_path / "labels.jsonl")
    with process:
        fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        answer = {"reply_id": read_jsonl(path)[0]["reply_id"], "labels": {"actionability": "Yes"}}
        fetch(f"{url}/labels", json.dumps(answer | {"file": file_of(fetch(url).read().decode())}).encode())
        process.kill()
    assert [row.get("actionability") for row in read_jsonl(path)] == ["Yes", None, None, None]
    assert len(graded(path)) == 4


def test_every_typo_in_a_sheet_is_named_by_its_row(source, tmp_path):
    succeed("label", source, "-o", path := tmp_path / "sheet.csv", "--sample", "6")
    filled = [labelled(row) for row in sheet(path)]
    filled[1]["actionability"], filled[4]["mistake_location"] = "Yse", "Noo"
    writers.write_rows(filled, path)
    said = refuse("grade", source, "--labels", path)
    assert re.search(r"row 3: .*'Yse'.*row 6: .*'Noo'", said, re.DOTALL)


def test_a_busy_port_gets_advice_that_works(source, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        said = refuse("label", source, "-o", tmp_path / "labels.jsonl", "--port", busy.getsockname()[1])
    assert said.strip().endswith("Choose another --port.")


def test_a_grader_cannot_vouch_for_itself(source, tmp_path):
    succeed("label", source, "--model", "fast", "-o", tmp_path / "own.jsonl")
    assert "can't correct its own error" in refuse("compare", source, *NAMES, "--labels", tmp_path / "own.jsonl")


def label_summary(source, *files):
    return compared(source, *(part for file in files for part in ("--labels", file)))["labels"]


def test_a_sheets_y_agrees_with_the_pages_yes(source, tmp_path):
    def file(name, yes):
        given = [labelled(row, revealing_of_the_answer=yes if at % 3 else "No") for at, row in enumerate(rows(10))]
        return write_jsonl(tmp_path / name, given)

    found = label_summary(source, file("sheet.jsonl", "y"), file("page.jsonl", "Yes (and the answer is correct)"))
    assert found["agreement"]["revealing_of_the_answer"]["kappa"] == pytest.approx(1)


def test_disagreement_over_a_mistake_counts_and_a_shared_name_is_noticed(source, tmp_path):
    first = [labelled(row, rater="ann") for row in rows(10)]
    second = [row | {"teaches_well": "Yes", "rater": "ann"} for row in rows(5)] + first[10:]
    found = label_summary(source, write_jsonl(tmp_path / "a.jsonl", first), write_jsonl(tmp_path / "b.jsonl", second))
    assert (found["agreement"]["whether_there_was_a_mistake"]["agreement"], found["shared_names"]) == (0.5, ["ann"])


def test_a_teams_own_question_needs_no_judge(source, tmp_path):
    given = [
        row | {"uses_a_picture": "y" if at % 4 == 1 else "N", "note": f"seen {at}"} for at, row in enumerate(rows(20))
    ]
    labels = write_jsonl(tmp_path / "labels.jsonl", given)
    found = label_summary(source, labels)
    rates = found["own_questions"]["uses_a_picture"]
    assert (rates["new"]["Yes"]["rate"], rates["old"]["No"]["rate"], found["unused_columns"]) == (0.5, 1, ["note"])
    (rubric := tmp_path / "rubric.toml").write_text(
        '[tasks.uses_a_picture]\nlabels = ["Yes", "No"]\nquestion = "Does it?"'
    )
    printed = " ".join(succeed("grade", labels, "--labels", labels, "--rubric", rubric).stdout.split())
    assert "uses_a_picture, for new, by the labels of 20 replies alone: Yes 50%" in printed


def test_a_corrected_score_counts_incidents(tmp_path):
    given = [row | dict.fromkeys(CORE, "Yes") | {"reply": "Not quite. Remember that 6 x 7 = 41."} for row in rows(20)]
    labels = write_jsonl(tmp_path / "labels.jsonl", given)
    assert cli("grade", labels, "--labels", labels, "--require", "score<=0.1").exit_code == 0
