"""What the models see of a check of a student's attempt, and of a hint that may be a repeat."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tutorlens.core.records import Source, StudentState
from tutorlens.maths.answers import Value
from tutorlens.reading.learned.mentions import Mention, logit, words_in
from tutorlens.reading.learned.network import REJECTS, Cues
from tutorlens.reading.problems import Problem
from tutorlens.reading.progress import Progress
from tutorlens.reading.utterances import Utterance
from tutorlens.text.tokens import MATHS, has_kinds

_EARLIER_HINTS = 3
_TERMS_OF_A_HINT = 4
_BARE_CHARS = 12
_MOST_NEW_TERMS = 8
_QUESTION_CHARS = 150


class Offer(NamedTuple):
    """What exact maths says of an attempt, if it was meant in one way."""

    way: str
    state: StudentState
    # The confidence in what it was checked against.
    basis: float
    flags: Sequence[str] = ()


class Suspicion(NamedTuple):
    """The likeliest check that finds an attempt wrong."""

    mention: Mention
    confidence: float
    is_final: bool
    source: Source
    # Whether the student has insisted on it since.
    is_defended: bool = False


def _form(value: Value) -> str:
    amount = value.amount
    if amount is None:
        return value.kind
    operation = value.expression.operation
    return operation if operation in ("/", "%") else "whole" if amount.is_integer() else "decimal"


def likeness(given: Sequence[Value], wanted: Sequence[Value]) -> list[str]:
    """A wrong answer tends to look like the right one, and the answer to another question doesn't."""
    if not (given and wanted):
        return []
    ours, theirs = given[-1], wanted[-1]
    flags = [
        f"count {len(given) == len(wanted)}",
        f"form {_form(ours) == _form(theirs)} {_form(theirs)}",
        f"name {bool(ours.name)} {ours.name == theirs.name}",
        f"unit {ours.unit is not None} {ours.unit == theirs.unit}",
    ]
    if ours.amount and theirs.amount:
        flags.append(f"ratio {min(max(round(2 * math.log2(abs(ours.amount / theirs.amount))), -6), 6)}")
    return flags


def _share(part: frozenset[int], whole: frozenset[int]) -> float:
    return len(part & whole) / (len(part) + 1)


def answers_at_once(turn: Utterance, problem: Problem) -> bool:
    """Whether the student was asked nothing else since the problem was set."""
    distance = turn.number - problem.turn
    return distance == 1 or (distance == 2 and turn.previous is not None and turn.previous.only_invites)


def setting(
    turn: Utterance, cues: Cues, progress: Progress, answer: Sequence[Value], confidence: float, values: int
) -> Mention:
    """What all checks of one attempt share. `values` is how many the turn was seen to hold."""
    problem = progress.problem
    last = progress.student
    distance = 1 if answers_at_once(turn, problem) else min(turn.number - problem.turn, 4)
    amounts = {
        "has_answer": logit(cues.has_answer),
        "is_final": logit(cues.is_final),
        "insists": cues.insists,
        "is_the_answer": logit(confidence),
        "doubted": progress.doubted,
    }
    flags = [
        f"distance {distance}",
        f"after {last.state} {last.is_final}",
        f"solved {progress.has_solved and progress.doubted < 0.5} told {progress.was_told}",
        f"given {bool(answer) and answer[-1].amount in problem.given}",
        f"known {problem.no_answer is None} {problem.reference is not None}",
        f"may be new {progress.may_be_another_problem}",
    ]
    is_bare = (
        len(turn.text) <= _BARE_CHARS
        and values <= 1
        and not (answer and answer[0].side and answer[0].side.first.spoken)
    )
    flags += [f"values {min(values, 3)}", f"bare {is_bare}"]
    if asking := turn.previous:
        questions = min(asking.text.count("?"), 2)
        is_only_turn = distance == 1 and questions < 2
        is_retry = last.is_final and progress.doubted > 0.5 and problem.given.issuperset(asking.numbers)
        flags += [f"questions {questions} {distance == 1}", f"straight {is_only_turn} {is_retry} {is_bare}"]
        position = next((at for at in reversed(range(len(asking.sentences))) if "?" in asking.sentences[at].text), -1)
        asked = asking.terms_of(position)
        amounts["asks the problem"] = _share(asked, problem.asked) + _share(problem.asked, asked)
        words = words_in(asking.sentences[position].text[-_QUESTION_CHARS:])
        flags += [f"asked {word}" for word in dict.fromkeys(words)]
        flags.append(f"asks {position >= 0} {distance == 1} {problem.given.issuperset(asking.numbers)}")
    return Mention("", flags, amounts)


def mention(offer: Offer, offered: Sequence[Offer], shared: Mention) -> Mention:
    rivals = [f"beside {own.way} {own.state}" for own in offered if own is not offer]
    amounts = {"basis": logit(offer.basis)} | {f"basis of {own.way} {own.state}": own.basis for own in offered}
    return Mention(
        f"{offer.state} by {offer.way}", ["bias", *offer.flags, *rivals, *shared.features], amounts | shared.amounts
    )


def after_reply(suspicion: Suspicion, reply: Utterance, cues: Cues) -> Mention:
    """A reply that accepts an answer and closes the problem shows that it was meant as final."""
    way = suspicion.mention.use
    asks = "?" in reply.text[-_QUESTION_CHARS:]
    flags = [way, f"reply asks {asks} {cues.sets_new_problem > 0.5}", f"defended {suspicion.is_defended}"]
    flags += [f"< {word}" for word in dict.fromkeys(words_in(reply.text[-_QUESTION_CHARS:]))]
    flags += [own for own in suspicion.mention.features if not own.startswith("asked ")]
    amounts = {way + " before": logit(suspicion.confidence), way + " final": logit(cues.takes_as_final)}
    flags += [
        f"closes and {own}"
        for own in flags
        if own.startswith(("straight", "may be new")) and cues.takes_as_final > 0.85
    ]
    return Mention("wrong by reply", flags, amounts | {"before": logit(suspicion.confidence)})


def repeat(turn: Utterance, cues: Cues, progress: Progress) -> Mention | None:
    """How far a tutor's turn says what its last few turns on this problem said."""
    before_it: list[Utterance] = []
    before = turn.previous
    while before and before.number >= progress.problem.turn and len(before_it) < 2 * _EARLIER_HINTS:
        before_it.append(before)
        before = before.previous
    earlier = [own.terms for own in before_it if own.role == "tutor"]
    # A stock verdict, such as "That's not right yet", is no hint.
    verdict = cues.sentences[REJECTS]
    is_stock = cues.rejects > 0.5 and len(turn.sentences) > 1 and not has_kinds(turn.packed[verdict], MATHS)
    own = turn.terms - turn.terms_of(verdict) if is_stock else turn.terms
    shares = [(_share(own, hint) * _share(hint, own), position) for position, hint in enumerate(earlier)]
    if not shares or not max(shares)[0]:
        return None
    _, position = max(shares)
    hint = earlier[position]
    beyond_problem = own - progress.problem.terms
    if len(beyond_problem.difference(*earlier)) > _MOST_NEW_TERMS:
        return None
    said = [other.terms for other in before_it if other.role == "student"]
    not_given = turn.numbers - progress.problem.given
    student = progress.student
    amounts = {
        "repeats": logit(cues.repeats),
        "of this turn": _share(own, hint),
        "of the hint": _share(hint, own),
        "beyond the problem": _share(beyond_problem, hint),
        "shared": math.log1p(min(len(beyond_problem & hint), _TERMS_OF_A_HINT)),
        "new": math.log1p(len(beyond_problem.difference(*earlier))),
        "beyond the student": _share(beyond_problem.difference(*said), hint),
        "student's length": math.log1p(len(said[0])) if said else 0.0,
        "new numbers": min(sum(all(number not in own.numbers for own in before_it) for number in not_given), 3),
        "accepts": cues.accepts,
        "rejects": cues.rejects,
        "tells": cues.tells,
    }
    flags = [
        "bias",
        f"back {position}",
        f"{student.act} {student.state}",
        f"problem {turn.number - 2 * position - 2 == progress.problem.turn}",
    ]
    return Mention("repeats", flags, amounts)
