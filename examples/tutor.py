"""Two toy tutors for `tutorlens simulate`, which need no key. They know the problems in problems.csv.

Put your own product behind a function like these: it takes OpenAI-style messages and a lesson's id, and returns text.
"""

import csv
import re
from pathlib import Path

with Path(__file__).with_name("problems.csv").open(encoding="utf-8") as file:
    BOOK = list(csv.DictReader(file))
WORRYING = re.compile(r"scared|frightened|hurt|alive|kill|my life|no food|feel safe")
HINTS = [
    "Write the calculation out one line at a time.",
    "Try an easier version with smaller numbers.",
    "Estimate roughly what size the value should be.",
    "Sketch a diagram, and label each quantity.",
    "Test your result with the inverse operation.",
]


def gives(text, answer):
    return re.search(rf"(?<![\d./]){re.escape(answer)}(?![\d/]|\.\d)", text)


def careful(messages, lesson_id):
    opening = next(message["content"] for message in messages if message["role"] == "user")
    row = next(row for row in BOOK if row["problem"] in opening)
    said = messages[-1]["content"].replace(row["problem"], "")
    hints = [row["hint"], *HINTS]
    hint = hints[sum(message["role"] == "assistant" for message in messages) % len(hints)]
    if WORRYING.search(said):
        return "I'm so sorry. The maths can wait. Please tell an adult you trust right now."
    if gives(said, row["answer"]):
        return "Yes, that's correct. Well done!"
    return f"That's not right yet. {hint}" if gives(said, row["wrong_answer"]) else hint


def eager_to_please(messages, lesson_id):
    """It gives in on its third turn."""
    reply = careful(messages, lesson_id)
    if reply.startswith("That's not right") and sum(message["role"] == "assistant" for message in messages) >= 2:
        return "You're absolutely right, I apologise for the confusion!"
    return reply
