"""Labels on a team's own questions, which no grader answers. Their rates rest on the labels alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tutorlens.core import labels
from tutorlens.core.errors import RowError
from tutorlens.core.records import Record
from tutorlens.core.tasks import THREE_WAY, fold_name, match_label
from tutorlens.stats.conversations import Place, conversations
from tutorlens.stats.estimates import rate_with_interval
from tutorlens.stats.figures import OwnRate

_NO_QUESTIONS = {"reply_id", "rater", "annotator", "label_source", "file_id", "score", "rationale", "error"}
_MOST_ANSWERS = 8
_LONGEST_ANSWER = 40


class Answered(NamedTuple):
    place: Place
    # One for each rater.
    answers: list[str]


def answers_in(record: Record) -> dict[str, str]:
    """The filled cells of every column that may be a question."""
    names = [name for name, value in record.meta.items() if not isinstance(value, dict | list)]
    cells = {name: labels.cell(record, name) for name in names if fold_name(name) not in _NO_QUESTIONS}
    return {name: _spelled(text) for name, text in cells.items() if text and "." not in name}


def _spelled(text: str) -> str:
    with suppress(RowError):
        return text if text[0].isdigit() else match_label("", text, THREE_WAY)
    return text.removesuffix(".0").capitalize()


def is_a_question(answers: Iterable[str]) -> bool:
    """A column of notes is none."""
    distinct = set(answers)
    return len(distinct) <= _MOST_ANSWERS and all(len(answer) <= _LONGEST_ANSWER for answer in distinct)


def rates(replies: Sequence[Answered]) -> dict[str, OwnRate]:
    """By answer, for one group. Several raters of a reply count as their mean."""
    clusters = conversations([reply.place for reply in replies]).tolist()
    found = {}
    for answer, _ in Counter(answer for reply in replies for answer in reply.answers).most_common():
        rate, interval = rate_with_interval(clusters, [own.answers.count(answer) / len(own.answers) for own in replies])
        found[answer] = OwnRate(rate=rate, interval=interval, replies=len(replies))
    return found
