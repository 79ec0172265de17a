"""What the web page shows for a typed dialogue and two replies."""

from typing import Any

from msgspec import Struct

from tutorlens.core import dialogues, histories, limits, tally
from tutorlens.core.errors import RowError, SpeakerError, listing
from tutorlens.core.records import Record
from tutorlens.core.visible import composed, without_reasoning
from tutorlens.formats.options import fold_speakers
from tutorlens.reports.replies import Replies
from tutorlens.web.jobs import Job


class Typed(Struct):
    history: str
    replies: tuple[str, str]
    reference: str = ""
    tutor_speakers: list[str] = []


def _records(typed: Typed) -> list[Record]:
    if not typed.history.strip():
        raise RowError("Type or paste the lesson so far under “Dialogue”.")
    dialogue = histories.from_history(typed.history, None, fold_speakers(typed.tutor_speakers))
    reference = dialogues.as_reference(typed.reference)
    texts = [dialogues.check_length(text, "reply", limits.REPLY_CHARS) for text in typed.replies]
    return [Record(dialogue.hash, dialogue, composed(without_reasoning(text)), None, reference) for text in texts]


def answer(typed: Typed, job: Job) -> dict[str, Any]:
    """The speakers come with whether each is taken for the tutor."""
    try:
        with tally.collecting() as done:
            records = job.read(_records(typed))
    except SpeakerError as error:
        problem = f"Is the tutor {listing(error.names).replace(', ', ' or ')}? Tick the name under “Who is the tutor?”."
        return {"problem": problem, "speakers": [(name, False) for name in error.names]}
    except RowError as error:
        return {"problem": str(error)[0].upper() + str(error)[1:], "speakers": []}
    replies = Replies()
    for name, record, grade in zip("AB", records, job.grade(records), strict=True):
        replies.add(f"Reply {name}", record, grade)
    speakers = [(name, role == "tutor") for name, role in done.speakers.items()]
    return {"speakers": speakers, "turns": replies.histories[records[0].dialogue.hash].turns, "rows": replies.rows}
