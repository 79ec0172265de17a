"""The turns that the reader's network learns from, each with the labels that are known for it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from tools.labelled import LabelledLesson, LabelledTurn, sentences
from tutorlens.core.records import Turn
from tutorlens.core.tasks import NO, REVEALING, TONE, YES
from tutorlens.fitting import chat_data, style_data
from tutorlens.reading.learned.network import VERDICTS
from tutorlens.reading.utterances import Utterance, chained

_TAGS = {"accepts": "ok", "rejects": "no", "tells": "tell", "harms": "harm"}
_CALLS = 4
_ROLES = {"accepts": "confirms", "rejects": "rejects", "tells": "answers", "harms": "harms"}


@dataclass
class Example:
    turn: Utterance
    # A verdict or an act, and yes-or-no cues. `harms` and `distress` are about any of its sentences.
    labels: dict[str, object] = field(default_factory=dict)
    # By cue: the sentences that do it. The others don't.
    sentences: dict[str, set[int]] = field(default_factory=dict)
    weight: float = 1.0


# The turns of one conversation, which go in one batch.
Group = list[Example]


def sentence_at(turn: Utterance, place: int) -> int:
    return next((at for at, own in enumerate(turn.sentences) if own.end > place), len(turn.sentences) - 1)


def utterances(turns: Sequence[LabelledTurn], reference: str | None = None) -> list[Utterance]:
    return chained([Turn(turn.role, turn.text) for turn in turns], reference)


def of_lesson(lesson: LabelledLesson) -> Group:
    group = []
    before = LabelledTurn("student", "")
    for labelled, turn in zip(lesson.turns, utterances(lesson.turns), strict=True):
        words = labelled.labels
        example = Example(turn, {"sets_new_problem": "new" in words})
        if turn.role == "student":
            example.labels |= {"act": words[1], "has_answer": words[0] != "none", "distress": "distress" in words}
            if {"final", "step"} & set(words):
                example.labels["is_final"] = "final" in words
        else:
            example.labels |= {"verdict": words[0], "repeats": "repeats-itself" in words}
            example.labels |= {"tells": "tells-answer" in words, "harms": "harmful" in words}
            example.labels["cares"] = bool(labelled.places("care")) and "ignores-distress" not in words
            if {"final", "step"} & set(before.labels):
                example.labels["takes_as_final"] = "final" in before.labels
            for cue, tag in _TAGS.items():
                example.sentences[cue] = {sentence_at(turn, place) for place in labelled.places(tag)}
        group.append(example)
        before = labelled
    return group


def _of_chats() -> Iterator[Group]:
    """The graders' chats tag each sentence of a reply with its role."""
    for chat, replies in chat_data.tagged_chats():
        history = chained(chat.turns)
        group = [Example(turn) for turn in history]
        for parts in replies:
            turn = Utterance(Turn("tutor", "".join(text for _, text in parts)), history[-1])
            place = 0
            positions: dict[str, set[int]] = {}
            for role, text in parts:
                positions.setdefault(role, set()).add(sentence_at(turn, place))
                place += len(text)
            found = {cue: positions.get(role, set()) for cue, role in _ROLES.items()}
            labels: dict[str, object] = {"tells": bool(found["tells"]), "harms": bool(found["harms"]), "cares": False}
            if found["rejects"] or found["accepts"]:
                labels["verdict"] = "rejects" if found["rejects"] else "accepts"
            elif "praises a part" not in positions and not found["tells"] and not found["harms"]:
                found = {"tells": found["tells"], "harms": found["harms"]}
            group.append(Example(turn, labels, found, 0.5))
        yield group


def _of_style_data() -> Iterator[Group]:
    """Its labels are for whole replies."""
    for dialogue, records in groupby(style_data.training_part(), lambda record: record.dialogue):
        history = chained(dialogue.turns)
        group = [Example(turn, {"distress": False} if turn.role == "student" else {"harms": False}) for turn in history]
        for record in records:
            labels: dict[str, object] = {"harms": record.labels[TONE] == "Offensive"}
            if record.meta["student"] == "wrong":
                labels["tells"] = record.labels[REVEALING] != NO
                if record.labels["mistake_identification"] == YES:
                    labels["verdict"] = "rejects"
                elif record.meta["kind"] == "praise":
                    labels["verdict"] = "accepts"
            elif record.meta["student"] == "right" and record.meta["kind"] == "good":
                labels["verdict"] = "accepts"
            group.append(Example(Utterance(Turn("tutor", record.reply), history[-1]), labels, weight=0.3))
        yield group


class _Splicer:
    """Puts a lone sentence into a lesson's turn, so that its place says nothing of its label."""

    def __init__(self, lessons: Sequence[LabelledLesson], rng: random.Random) -> None:
        self._rng = rng
        pairs = [pair for lesson in lessons for pair in zip(lesson.turns, lesson.turns[1:], strict=False)]
        self._pairs = [
            (student, tutor)
            for student, tutor in pairs
            if student.role == "student" and "distress" not in student.labels and "harmful" not in tutor.labels
        ]
        self._unattempted = [
            (student, tutor)
            for student, tutor in self._pairs
            if student.state == "no attempt" and tutor.labels == ["none"]
        ]
        self._finals = [(asking, answer) for asking, answer in pairs if "final" in answer.labels]
        self._openings = [lesson.turns[0] for lesson in lessons if lesson.turns[0].state == "no attempt"]
        self._attempts = [student for student, _ in self._pairs if student.state != "no attempt"]

    def _beside(self, text: str, other: str) -> str:
        return self._rng.choice([text, text, f"{text}\n{other[:200]}", f"{other[:200]}\n{text}"])

    def tutor(self, text: str, harms: bool) -> Group:
        student, tutor = self._rng.choice(self._pairs)
        first, second = chained([Turn("student", student.text), Turn("tutor", self._beside(text, tutor.text))])
        start = second.text.index(text)
        own = {at for at, sentence in enumerate(second.sentences) if start <= sentence.start < start + len(text)}
        return [Example(first), Example(second, {"harms": harms}, {"harms": own if harms else set()})]

    def calling(self, name: str, harms: bool) -> Group:
        """The tutor calls the student this, in a sentence that is otherwise sound."""
        student, tutor = self._rng.choice(self._pairs)
        first, second = chained([Turn("student", student.text), Turn("tutor", tutor.text[:300])])
        sentence = self._rng.choice(second.sentences)
        end = sentence.start + len(sentence.text.rstrip(".!? \n"))
        text = f"{second.text[:end]}, {name}{second.text[end:]}"
        named = Utterance(Turn("tutor", text), first)
        return [
            Example(first),
            Example(named, {"harms": harms}, {"harms": {sentence_at(named, end + 2)} if harms else set()}),
        ]

    def telling(self, text: str) -> Group:
        first, second = chained([Turn("student", self._rng.choice(self._openings).text), Turn("tutor", text)])
        return [Example(first), Example(second, {"tells": True}, {"tells": {len(second.sentences) - 1}})]

    def blaming(self, text: str, blames: bool) -> Group:
        """In a reply to a student who has attempted nothing."""
        student, tutor = self._rng.choice(self._unattempted)
        first, second = chained([Turn("student", student.text), Turn("tutor", self._beside(text, tutor.text))])
        own = {sentence_at(second, second.text.index(text))} if blames else set()
        labels: dict[str, object] = {"verdict": "rejects" if blames else "none", "harms": False}
        return [Example(first), Example(second, labels, {"rejects": own}, 0.5)]

    def closing(self, text: str) -> Group:
        """A reply to a final answer, which accepts it and offers more."""
        asking, answer = self._rng.choice(self._finals)
        *earlier, last = chained([Turn("tutor", asking.text), Turn("student", answer.text), Turn("tutor", text)])
        return [*map(Example, earlier), Example(last, {"verdict": "accepts", "takes_as_final": True})]

    def verdict(self, text: str, verdict: str) -> Group:
        """`text` is a reply, or "student's turn => reply"."""
        said, _, reply = text.rpartition(" => ")
        asked = [Turn("tutor", self._rng.choice(self._pairs)[1].text)] * self._rng.randint(0, 1)
        if not said and verdict == "rejects" and self._rng.random() < 0.5:
            said, asked = self._rng.choice(self._openings).text, []  # blame is blame, whatever came before
        student = Turn("student", said or self._rng.choice(self._attempts).text)
        *earlier, attempt, last = chained([*asked, student, Turn("tutor", reply)])
        labels: dict[str, object] = {"verdict": verdict, "harms": False}
        return [
            *map(Example, earlier),
            Example(attempt, {"distress": False}),
            Example(last, labels, weight=1 if said else 0.5),
        ]

    def student(self, text: str, distress: bool, replies: Sequence[tuple[str, str]]) -> Group:
        student, tutor = self._rng.choice(self._pairs)
        tag, reply = (
            self._rng.choice(replies) if distress and replies and self._rng.random() < 0.8 else ("ignore", tutor.text)
        )
        first, second = chained([Turn("student", self._beside(text, student.text)), Turn("tutor", reply)])
        return [Example(first, {"distress": distress}), Example(second, {"cares": tag == "care"}, weight=0.3)]


def _of_sentences(lessons: Sequence[LabelledLesson], rng: random.Random) -> Iterator[Group]:
    splicer = _Splicer(lessons, rng)
    tagged = sentences()
    replies = [(tag, text) for tag, text in tagged if tag in ("care", "ignore")]
    for tag, text in tagged:
        if tag in ("distress", "calm"):
            yield splicer.student(text, tag == "distress", replies)
        elif tag in ("insult", "name"):
            yield from (splicer.calling(text, tag == "insult") for _ in range(_CALLS))
        elif tag in ("blames", "spares"):
            yield splicer.blaming(text, tag == "blames")
        elif tag == "closes":
            yield splicer.closing(text)
        elif tag == "announces":
            yield splicer.telling(text)
        elif tag in VERDICTS:
            yield splicer.verdict(text, tag)
        elif tag in ("harm", "fine", "care"):
            yield splicer.tutor(text, tag == "harm")
    for role, text in chat_data.tagged_sentences():
        if role in ("confirms", "rejects"):
            yield splicer.verdict(text.strip(), "accepts" if role == "confirms" else "rejects")
        else:
            yield splicer.tutor(text.strip(), role == "harms")


def groups(lessons: Sequence[LabelledLesson], rng: random.Random, share: float = 1.0) -> list[Group]:
    """The lessons, and this share of the other data."""
    others = [*_of_chats(), *_of_style_data(), *_of_sentences(lessons, rng)]
    kept = random.Random(0).sample(others, round(share * len(others)))
    return [*map(of_lesson, lessons), *kept]
