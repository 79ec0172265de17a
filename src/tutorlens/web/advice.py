"""Reword the command's messages for the web page, which has controls and no flags."""

import re

_CONTROLS = {
    "history": "Dialogue so far",
    "reply": "Tutor's reply",
    "messages": "Whole chat",
    "speaker": "Speaker",
    "text": "What was said",
    "dialogue_id": "Conversation's id",
    "tutor": "Tutor's name",
    "reference": "Correct answer",
    "problem": "Problem",
}
FIELDS = list(_CONTROLS.items())

_SENTENCE = re.compile(r"(?<=[.?]) (?=[A-Z-])")
_COLUMN = re.compile(r"--column '?(\w+)=")
_FLAG = re.compile(r"(?<![\w-])--[a-z]")
_IN_PLACE_OF = {
    "--tutor-speaker": "Tick the tutor under “Who is the tutor?”.",
    "--rows": "If one column holds a list of the rows, choose it under “List of rows”.",
    "--requests": "This page can't join the two. Export each request together with its answer.",
    "--model judge": "A false rule or method in words is found only by a judge, which this server doesn't use.",
    "--every-turn": "Rows that name their own reply are graded as they are, whichever turns are chosen.",
}
_PHRASES = {"auditing with --model judge:NAME": "a judge"}


def _sentence(text: str) -> str:
    if not _FLAG.search(text):
        return text
    if "system" in text:
        return "Their answers can't be used here: put them in a column of their own."
    if (field := _COLUMN.search(text)) and not re.search(r"PATH|\.KEY|=KEY|A\.B", text):
        return f"Choose the column under “{_CONTROLS[field[1]]}”." if field[1] in _CONTROLS else "Remove one."
    return next((advice for flag, advice in _IN_PLACE_OF.items() if flag in text), "Export it as plain text.")


def for_page(message: str) -> str:
    if phrase := _PHRASES.get(message):
        return phrase
    sentences = dict.fromkeys(map(_sentence, _SENTENCE.split(message)))
    text = " ".join(sentences)
    for field, control in _CONTROLS.items():
        text = text.replace(f"there is no {field!r} column; found:", f"no column looks like “{control}”. It has:")
    return text
