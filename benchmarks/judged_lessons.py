"""A judge that reads whole lessons: python -m benchmarks.judged_lessons

It replays judge_readings.jsonl: a frontier language model's answers to the product's own requests, with each quote
as its offsets. MathDial is read from $TUTORLENS_DATA.
"""

import json
import os
import tempfile
from pathlib import Path

import msgspec

import tutorlens
from benchmarks.lessons import measures, public, shown
from tools import labelled
from tutorlens.auditing.auditor import Auditor
from tutorlens.remote.calls import request_id

READINGS = Path(__file__).with_name("judge_readings.jsonl")


def answer_text(reading, lesson):
    turns = [{"n": int(number), "is": tags.split()} for number, tags in reading["turns"].items()]
    quotes = [
        {"n": number, "tag": tag, "words": lesson.turns[number - 1].text[start:end]}
        for number, tag, start, end in reading["quotes"]
    ]
    return json.dumps({"turns": turns, "quotes": quotes})


def audited(lessons):
    readings = {own["lesson"]: own for own in map(json.loads, READINGS.read_text("utf-8").splitlines())}
    auditor = Auditor("judge:replayed")
    auditor.judge.calls.limit(0, None)
    for lesson, body in zip(lessons, auditor.judge.requests(lessons), strict=True):
        auditor.judge.calls.keep(request_id(body), answer_text(readings[lesson.dialogue_id], lesson))
    return list(auditor.audit(lessons))


def text_sent(lessons):
    """For each lesson of eight turns or more: its request's size, as a share of those of `grade --every-turn`."""
    by_reply, by_lesson = tutorlens.load("judge:any").predictor, Auditor("judge:any").judge
    for lesson in (own for own in lessons if len(own.turns) >= 8):
        messages = [{"role": role, "content": text} for role, text, _ in lesson.turns]
        replies = tutorlens.read([{"messages": messages}], every_turn=True)
        ours, theirs = list(by_lesson.requests([lesson])), list(map(by_reply.request, replies))
        yield len(msgspec.json.encode(ours)) / len(msgspec.json.encode(theirs))


def main():
    known = labelled.lessons("test")
    lessons = [lesson.as_input() for lesson in known]
    for measure, rows in sorted(measures(known, audited(lessons)).items(), key=lambda item: (":" in item[0], item[0])):
        print(f"| {measure} | {shown(rows)} |")
    real = [own for own in tutorlens.read_lessons(public("mathdial_subset.jsonl", 1)) if own.meta["self-correctness"]]
    audits = audited(real[:100])
    agrees = [(own.meta["qid"], (own.outcome == "solved") == (own.meta["self-correctness"] == "Yes")) for own in audits]
    print(f"| MathDial: solved or not, as the teacher says | {shown(agrees)} |")
    print(f"| 'always solved' would get | {sum(own.meta['self-correctness'] == 'Yes' for own in audits)} of 100 |")
    shares = list(text_sent([*lessons, *real]))
    print(f"| text sent, against --every-turn | mean {sum(shares) / len(shares):.3f}, most {max(shares):.3f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TUTORLENS_CACHE"] = scratch
        main()
