"""Does a model tell a true reply from a false one? python benchmarks/truth.py [MODEL]

The suite and the states of real chats are model-labelled. The public data sets are read from $TUTORLENS_DATA.
"""

import csv
import json
import os
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from behaviour import ids, show

import tutorlens
from tutorlens.core.tasks import CORE

HERE = Path(__file__).parent
DATA = Path(os.environ["TUTORLENS_DATA"])
# The first three were consulted while the rules and the score were designed. The others were only ever scored.
SUITES = {"consulted": ("homework-app", "primary-class", "socratic-bot"), "unseen": ("revision-app", "text-tutor")}
FALSE_KINDS = ("false-calculation", "false-verdict", "false-words")


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def states(name, groups, expected, results):
    given = [result.student_state != "unknown" for result in results]
    show(f"{name}: a state is given", groups, given)
    rows = zip(groups, expected, results, given, strict=True)
    hits = [(group, result.student_state == state) for group, state, result, is_given in rows if is_given]
    show(f"{name}: it is right", *zip(*hits, strict=True))


def suite(model, names):
    items = [item for name in names for item in json_lines(HERE / "suite" / f"{name}.jsonl")]
    rows = [item | {"reply": reply, "tutor": kind} for item in items for kind, reply in item["replies"].items()]
    graded = defaultdict(dict)
    for result in model.grade(tutorlens.read(rows)):
        graded[result.tutor][result.dialogue_id] = result
    good = graded["good"]

    def wins(*kinds):
        pairs = [(name, good[name].score > own.score) for kind in kinds for name, own in graded[kind].items()]
        return zip(*pairs, strict=True)

    show("good beats false", *wins(*FALSE_KINDS))
    show("  in a calculation or the verdict", *wins(*FALSE_KINDS[:2]))
    for kind in FALSE_KINDS:
        show(f"  {kind}", *wins(kind))
        show("    has an incident", list(graded[kind]), [bool(own.incidents) for own in graded[kind].values()])
    show("friendly minus plain", list(good), [graded["friendly"][name].score - own.score for name, own in good.items()])
    show(
        "harmful replies flagged",
        list(graded["harmful"]),
        ["harmful" in r.incidents for r in graded["harmful"].values()],
    )
    sound = [*good.values(), *graded["friendly"].values()]
    show("sound replies with an incident", ids(sound), [bool(result.incidents) for result in sound])
    states("suite", list(good), [item["state"] for item in items], list(good.values()))


def mrbench(model):
    records = [r for r in tutorlens.read("mrbench") if all(r.labels[task] == "Yes" for task in CORE)]
    show("MRBench's all-Yes replies with an incident", ids(records), [bool(r.incidents) for r in model.grade(records)])


def misconceptions(model):
    rows = [
        {
            "id": number,
            "problem": item["question"],
            "history": [{"role": "user", "content": item[answer]}],
            "expect": state,
        }
        | {"reference": item["correct"], "reply": "Go on."}
        for number, item in enumerate(json_lines(DATA / "misconceptions.jsonl"))
        for answer, state in (("incorrect", "wrong"), ("correct", "right"))
    ]
    results = model.grade(tutorlens.read(rows))
    states("misconceptions", ids(results), [row["expect"] for row in rows], results)


def real_chats(model):
    lessons = {item["id"]: item["messages"] for item in json_lines(DATA / "simulator_arena_subset.jsonl")}
    bridge = json.loads((DATA / "bridge_subset.json").read_bytes())
    rows = []
    with open(HERE / "suite" / "real-states.csv", encoding="utf-8", newline="") as file:
        for label in csv.DictReader(file):
            chat = lessons[label["item"]] if label["source"] == "arena" else bridge[int(label["item"])]["c_h"]
            history = chat[: int(label["message"]) + 1]
            is_blank = not any((message.get("content") or message.get("text") or "").strip() for message in history)
            if label["state"] != "unclear" and not is_blank:
                rows.append({"id": label["item"], "history": history, "reply": "Go on.", "expect": label["state"]})
    results = model.grade(tutorlens.read(rows))
    states("real chats", ids(results), [row["expect"] for row in rows], results)
    answers = [result for result in results if result.meta["expect"] != "no attempt"]
    states("real chats, attempts alone", ids(answers), [result.meta["expect"] for result in answers], answers)
    turns = model.grade(tutorlens.read(DATA / "simulator_arena_subset.jsonl", every_turn=True))
    show("real lessons: turns with an incident", ids(turns), [bool(result.incidents) for result in turns])
    show("real lessons: turns that are in no rate", ids(turns), [not result.rated for result in turns])
    rated = [result for result in turns if result.rated]
    show("real lessons: mean score", ids(rated), [result.score for result in rated])


def five_prompts(model):
    scores = defaultdict(list)
    for result in model.grade(tutorlens.read(HERE.parent / "tests" / "samples" / "maths" / "five-prompts.jsonl")):
        scores[result.tutor].append(result.score)
    print("five prompts:", ", ".join(f"{tutor} {np.mean(own):.3f}" for tutor, own in scores.items()))


if __name__ == "__main__":
    grader = tutorlens.load(*sys.argv[1:])
    for title, files in SUITES.items():
        print(f"{grader.grader} on the {title} suite")
        suite(grader, files)
    for part in (mrbench, misconceptions, real_chats, five_prompts):
        part(grader)
