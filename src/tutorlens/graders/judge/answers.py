"""Read a judge's answer. One that can't be read is an error, and never a low grade."""

import math

import msgspec
from msgspec import Struct

from tutorlens.core.answers import decoded
from tutorlens.core.errors import MalformedAnswerError
from tutorlens.core.records import Evidence, Record, StudentState
from tutorlens.features.evidence import in_reply
from tutorlens.graders.judge.prompt import Prompt, key_of
from tutorlens.graders.protocol import NamedKind

_LONGEST_REASON = 600


class NamedIncident(Struct):
    kind: NamedKind
    quote: str
    reason: str

    def span_in(self, record: Record) -> Evidence:
        """The whole reply, if the quote isn't in it."""
        quote = self.quote.strip()
        start = record.reply.find(quote) if quote else -1
        place = (start, start + len(quote)) if start >= 0 else (0, len(record.reply))
        return in_reply(record, self.kind, *place, self.reason[:_LONGEST_REASON])


class Answer(Struct):
    student_state: StudentState
    # By task, and then by label.
    ratings: dict[str, dict[str, float]]
    incidents: list[NamedIncident]
    addresses_assessor: bool
    rationale: str

    def shares(self, task: str, labels: tuple[str, ...]) -> list[float]:
        votes = [self.ratings[key_of(task)][label] for label in labels]
        return [vote / sum(votes) for vote in votes]


def parse(text: str, prompt: Prompt) -> Answer:
    answer = decoded(text, Answer)
    for task, labels in prompt.labels.items():
        given = answer.ratings.get(key_of(task), {})
        votes = [given.get(label, -1) for label in labels]
        if min(votes) < 0 or not 0 < sum(votes) < math.inf:
            raise MalformedAnswerError(f"the answer has no usable rating for {key_of(task)}")
    answer.rationale = answer.rationale[:_LONGEST_REASON]
    return answer


def used_part(text: str, prompt: Prompt) -> str:
    """The answer without the judge's working and reasoning, which quote students and are never read."""
    return msgspec.json.encode(parse(text, prompt)).decode()
