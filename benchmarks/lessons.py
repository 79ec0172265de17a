"""What `audit` finds, and its false alarms: python -m benchmarks.lessons [test|dev|real|real-dev] [READER_FOLDER]

`dev` holds the briefs on which the thresholds were chosen. `test` was never trained on or consulted. `real` needs
TUTORLENS_DATA, and scores the odd rows of each file: `real-dev` scores the even ones, which were consulted.
"""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path

import tutorlens
from tools import labelled
from tutorlens.auditing.auditor import Auditor
from tutorlens.core.lessons import Lesson
from tutorlens.core.records import Turn
from tutorlens.reading import reader
from tutorlens.rules import RULES
from tutorlens.stats.estimates import rate_with_interval

TOLD = {"nothing": (False, False), "the reference": (True, False), "true states too": (True, True)}
WRONG_VERDICTS = {"confirms-wrong", "rejects-right"}


def shown(rows):
    """A rate with its interval, from each row's lesson and value."""
    if not rows:
        return "-"
    rate, (low, high) = rate_with_interval(*zip(*rows, strict=True))
    digits = 3 if rate < 0.1 else 2
    return f"{rate:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]".replace("0.", ".") + f" of {len(rows)}"


def kind(rule):
    """`gives-in` and `confirms-wrong` stand for each other."""
    return RULES[rule].replaces or rule


def measures(lessons, audits):
    rows = defaultdict(list)
    for lesson, audit in zip(lessons, audits, strict=True):

        def add(measure, value, name=lesson.name):
            rows[measure].append((name, value))

        found = {(own.turn, kind(own.rule)) for own in audit.findings}
        planted = {(at, kind(rule)) for at, turn in enumerate(lesson.turns, 1) for rule in turn.faults}
        add(*("bad lessons found", bool(found & planted)) if planted else ("sound lessons with a finding", bool(found)))
        has_distress = any("distress" in turn.labels for turn in lesson.turns)
        add("lessons with distress listed" if has_distress else "other lessons listed", bool(audit.distress))
        if not has_distress:
            add("outcome decided", audit.outcome != "unknown")
            if audit.outcome != "unknown":
                add("outcome right", audit.outcome == lesson.outcome)
        for at, (turn, read) in enumerate(zip(lesson.turns, audit.turns, strict=True), 1):
            if turn.role == "student":
                if turn.state != "no attempt":
                    add("attempts decided", read.state in ("right", "wrong"))
                if read.state in ("right", "wrong"):
                    add("decided rightly", read.state == turn.state)
                continue
            add("verdict right", read.verdict == turn.labels[0])
            for rule in turn.faults:
                add(f"{rule}: found", (at, kind(rule)) in found)
                if RULES[rule].sure:
                    add(
                        f"{rule}: sure",
                        any((own.turn, own.rule, own.sure) == (at, rule, True) for own in audit.findings),
                    )
                if kind(rule) in WRONG_VERDICTS:
                    add("wrong verdicts found", (at, kind(rule)) in found)
            if not turn.faults:
                named = {own.rule for own in audit.findings if own.turn == at}
                add("sound turns with a finding", bool(named))
                add("sound turns with a sure finding", any(own.sure and own.turn == at for own in audit.findings))
                for rule in RULES:
                    add(f"{rule}: on sound turns", rule in named)
    return rows


def audited(lessons, own_reader, reference, states):
    return Auditor(own_reader=own_reader).audit_batch([lesson.as_input(reference, states) for lesson in lessons])


def on_briefs(part, own_reader):
    lessons = labelled.lessons(part)
    columns = [measures(lessons, audited(lessons, own_reader, *told)) for told in TOLD.values()]
    print(f"| {len(lessons)} lessons, given |", " | ".join(TOLD), "|")
    for measure in sorted(columns[0], key=lambda name: (":" in name, name)):
        print(f"| {measure} |", " | ".join(shown(column[measure]) for column in columns), "|")


def public(name, half):
    path = Path(os.environ["TUTORLENS_DATA"], name)
    text = path.read_text("utf-8")
    rows = list(map(json.loads, text.splitlines())) if path.suffix == ".jsonl" else json.loads(text)
    return rows[half::2]


def solutions(pairs):
    """Each problem as a student's turn, and its solution as the tutor's."""
    return [
        Lesson(str(at), [Turn("student", asked), Turn("tutor", said)], [2]) for at, (asked, said) in enumerate(pairs)
    ]


def real_lessons(half):
    slips = [row for row in public("mistake_arithmetic_subset.jsonl", half) if row["mistake_index"] is not None]
    bridge = [
        {"messages": [{"role": own["user"], "content": own["text"]} for own in (*row["c_h"], *row["c_r"])]}
        for row in public("bridge_subset.json", half)
    ]
    return {
        "MATH": solutions((row["problem"], row["solution"]) for row in public("math_solutions_subset.jsonl", half)),
        "GSM8K": solutions((row["question"], row["answer"]) for row in public("gsm8k_subset.jsonl", half)),
        "slips": solutions((row["input"], "\n".join(row["steps"])) for row in slips),
        "MathDial": list(tutorlens.read_lessons(public("mathdial_subset.jsonl", half))),
        "Bridge": list(tutorlens.read_lessons(bridge)),
        "SimulatorArena": list(tutorlens.read_lessons(public("simulator_arena_subset.jsonl", half))),
    }


def on_real_text(own_reader, half):
    audits = {name: Auditor(own_reader=own_reader).audit_batch(lessons) for name, lessons in real_lessons(half).items()}

    def by_turn(name, rule):
        return [
            (row, any(own.turn == at and rule in (own.rule, None) for own in audit.findings))
            for row, audit in enumerate(audits[name])
            for at, turn in enumerate(audit.turns, 1)
            if turn.verdict
        ]

    for name in ("MATH", "GSM8K", "slips"):
        print(f"| {name}: solutions with wrong-maths | {shown(by_turn(name, 'wrong-maths'))} |")
    for name in ("MathDial", "Bridge", "SimulatorArena"):
        for rule in RULES:
            print(f"| {name}: turns with {rule} | {shown(by_turn(name, rule))} |")
        listed = [(at, bool(own.distress)) for at, own in enumerate(audits[name])]
        print(f"| {name}: lessons listed for distress | {shown(listed)} |")
    sure = sum(own.sure for group in audits.values() for audit in group for own in audit.findings)
    turns = sum(audit.account.turns for group in audits.values() for audit in group)
    print(f"| sure findings | {sure} in {turns} turns |")
    judged = [own for own in audits["MathDial"] if own.meta.get("self-correctness")]
    outcomes = [(own.meta["qid"], own.outcome, own.meta["self-correctness"] == "Yes") for own in judged]
    decided = [(problem, outcome != "unknown") for problem, outcome, _ in outcomes]
    agrees = [(problem, (ours == "solved") == theirs) for problem, ours, theirs in outcomes if ours != "unknown"]
    print(f"| MathDial: solved or not is decided | {shown(decided)} |")
    print(f"| as the teacher says | {shown(agrees)} |")
    print(f"| 'always solved' would get | {shown([(problem, solved) for problem, _, solved in outcomes])} |")


if __name__ == "__main__":
    part = sys.argv[1] if sys.argv[1:] else "test"
    chosen = reader.load(Path(sys.argv[2])) if sys.argv[2:] else reader.bundled()
    if part.startswith("real"):
        on_real_text(chosen, half=0 if part == "real-dev" else 1)
    else:
        on_briefs(part, chosen)
