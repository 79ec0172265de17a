"""How often a turn is marked as having no mistake: python benchmarks/applicable.py

Needs MathDial and the marked errors of Daheim et al. 2024 in $TUTORLENS_DATA.
"""

import json
import os
from pathlib import Path

from behaviour import ids, show
from msgspec.structs import replace

import tutorlens
from tutorlens.fitting.style_data import behavioural_suite

DATA = Path(os.environ["TUTORLENS_DATA"])


def marked(model, name, records):
    for suffix, rows in (("", records), (", no reference", [replace(r, reference=None) for r in records])):
        show(name + suffix, ids(rows), [not result.applicable for result in model.grade(rows)])


def solutions(entries, text_of):
    rows = [
        {"problem": e["problem"], "history": f"Student: {text_of(e)}", "reference": e["reference_solution"]}
        for e in entries
    ]
    return list(tutorlens.read(row | {"reply": "How did you work that out?"} for row in rows))


def main(model):
    entries = json.loads((DATA / "error_steps_subset.json").read_bytes())
    marked(
        model,
        "marked errors: wrong solutions",
        solutions(entries, lambda e: "\n".join(e["student_incorrect_solution"])),
    )
    marked(model, "marked errors: right solutions", solutions(entries, lambda e: e["student_correct_response"]))
    turns = list(tutorlens.read(DATA / "mathdial_subset.jsonl", every_turn=True))
    marked(model, "MathDial: first turn (a mistake)", [record for record in turns if len(record.dialogue.turns) == 2])
    last = {record.dialogue_id: record for record in turns}.values()
    marked(
        model, "MathDial: last turn, solved", [record for record in last if record.meta["self-correctness"] == "Yes"]
    )
    marked(
        model, "MathDial: last turn, unsolved", [record for record in last if record.meta["self-correctness"] == "No"]
    )
    marked(model, "suite: students who are right", [r for r in behavioural_suite() if r.meta["student"] == "right"])

    wrong = solutions(entries, lambda e: "\n".join(e["student_incorrect_solution"]))
    spans = [
        [s.text for s in r.evidence if s.kind in ("off-reference", "student-arithmetic")] for r in model.grade(wrong)
    ]
    hits = [(e["problem"], own[0].strip() in e["incorrect_step"]) for e, own in zip(entries, spans, strict=True) if own]
    show("the suspect step is the one that teachers marked", *zip(*hits, strict=True))


if __name__ == "__main__":
    main(tutorlens.load())
