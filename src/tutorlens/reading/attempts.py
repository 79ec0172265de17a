"""Find what a student puts forward, and check it.

Exact maths offers checks of an attempt, such as "it differs from the answer". Each holds only if the attempt was meant
in that way, so a model gives each its confidence, and the surest decides.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tutorlens.core.records import Source, StudentState
from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.claims import step_holds
from tutorlens.maths.equations import Link
from tutorlens.maths.questions import Question
from tutorlens.maths.references import listed
from tutorlens.reading.facts import CONFLICT
from tutorlens.reading.learned import checks, mentions
from tutorlens.reading.learned.mentions import MentionModel
from tutorlens.reading.learned.network import Cues
from tutorlens.reading.progress import Progress
from tutorlens.reading.utterances import Utterance

_LIKELY = 0.5
_POSSIBLE = 0.1
# Below this confidence, a state is unknown.
ENOUGH = 0.8
# A number that is only mentioned may show that the student has solved the problem, but never makes the turn right.
_MOST_CONFIDENCE = {"mention": 0.75, "step": 0.9}
_SENTENCES_OF_AN_ANSWER = 6
_SENTENCES_OF_A_QUESTION = 3


class Check(NamedTuple):
    """What one way of checking an attempt found."""

    state: StudentState
    confidence: float
    is_final: bool
    source: Source = "exact"


def questions_of(turn: Utterance | None) -> list[Question]:
    """What a tutor's turn may end by asking."""
    return turn.questions(range(len(turn.sentences))[-_SENTENCES_OF_A_QUESTION:]) if turn else []


def _any_same(given: Sequence[Value], expected: Sequence[Value]) -> bool:
    return any(answers.same(ours, theirs) for ours in given for theirs in expected)


def _equations(turn: Utterance | None) -> list[Link]:
    return [claim.equation for claim in turn.claims if claim.equation] if turn else []


class Attempt:
    """A student's turn, set against the problem and the tutor's last question."""

    def __init__(self, turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> None:
        self._turn = turn
        self._cues = cues
        self._progress = progress
        self._problem = progress.problem
        self._model = model
        # Every value that was looked at, and the confidence that those chosen are the answer.
        self._seen: list[Value] = []
        self._confidences: list[tuple[Value, float]] = []
        self._confidence = 0.0
        self._questions = questions_of(turn.previous)
        # With nothing to check an answer against, there is no need to find it.
        is_checkable = self._problem.answer or self._questions or cues.insists > _LIKELY or turn.slips
        self.answer = self._find_answer() if is_checkable else []
        if progress.parts and self._problem.has_parts(self.answer) and not _any_same(self.answer, progress.parts):
            self.answer = [*progress.parts, *self.answer]
        #: Whether it is the problem's answer, if that can be told.
        self.is_on_target = self._problem.is_answered_by(self.answer, turn)
        if self.is_on_target is not None and not self.answer:  # a letter, or words
            self._confidence = cues.has_answer
        self.suspicion: checks.Suspicion | None = None

    def _find_answer(self) -> list[Value]:
        """Latest sentences first, so that the working before an answer is seldom parsed."""
        turn = self._turn
        question = self._problem.question if self._problem.turn == turn.number else None
        best = None
        for position in reversed(range(len(turn.sentences))[-_SENTENCES_OF_AN_ANSWER:]):
            sentence = turn.sentences[position]
            values = [own for own in sentence.values if not question or sentence.start + own.end > question.end]
            self._seen[:0] = values
            for value in values:
                confidence = self._model(mentions.answer(turn, position, value))
                self._confidences.append((value, confidence))
                if confidence > max(self._confidence, _POSSIBLE):
                    self._confidence = confidence
                    best = sentence, value
            if self._confidence > _LIKELY:
                break
        if best is None:
            return []
        sentence, value = best
        wanted = self._problem.answer
        if len(wanted) > 1 and answers.same_sets(self._seen[-len(wanted) :], wanted):
            return self._seen[-len(wanted) :]
        lists = (listed(sentence.values[first:], sentence.text) for first in range(len(sentence.values) - 1))
        together = next((own for own in lists if value in own), [value])
        are_guesses = " or " in sentence.text[together[0].end : together[-1].start]
        return together if len(wanted) != 1 or are_guesses else [value]

    def check(self) -> Check:
        is_final = self._cues.is_final > _LIKELY
        unknown = Check("unknown", 0.0, is_final, "model")
        if standing := self._as_before():
            return standing
        if self._problem.no_answer == CONFLICT and self._cues.is_final > _POSSIBLE:
            return unknown
        if self._hedges() or self._picks_another_letter():
            return Check("wrong", self._problem.confidence, True, self._problem.source)
        offered = [*self._by_answer(), *self._by_question(), *self._by_equation(), *self._by_working()]
        if not offered:
            return unknown
        setting = checks.setting(self._turn, self._cues, self._progress, self.answer, self._confidence, len(self._seen))
        found = []
        for offer in offered:
            mention = checks.mention(offer, offered, setting)
            source = self._problem.source if offer.way in ("answer", "mention", "step") else "exact"
            confidence = min(self._model(mention), _MOST_CONFIDENCE.get(offer.way, 1))
            check = Check(offer.state, confidence, self._is_final(offer), source)
            found.append(check)
            if offer.state == "wrong" and check.confidence > (self.suspicion.confidence if self.suspicion else 0):
                self.suspicion = checks.Suspicion(mention, check.confidence, check.is_final, source)
        return max(found, key=lambda own: own.confidence)

    def _picks_another_letter(self) -> bool:
        is_at_once = checks.answers_at_once(self._turn, self._problem)
        return self.is_on_target is False and not self.answer and is_at_once and self._confidence > ENOUGH

    def _hedges(self) -> bool:
        """Whether it offers the answer as one of several guesses."""
        wanted = self._problem.answer
        return self.is_on_target is False and len(self.answer) > len(wanted) and _any_same(self.answer, wanted)

    def _is_final(self, offer: checks.Offer) -> bool:
        if offer.state == "right" and self.is_on_target is not None:
            return offer.way in ("answer", "mention") or (
                self.is_on_target and self._cues.is_final > _POSSIBLE and self._is_finished()
            )
        return offer.way == "answer" or self._cues.is_final > _LIKELY

    def _as_before(self) -> Check | None:
        """A student who defends an answer need not repeat it."""
        disputed = self._progress.disputed
        if disputed is None or not (disputed.is_final or _any_same(self._seen, disputed.answer)):
            disputed = self._progress.standing or disputed
        if disputed is None or self._cues.insists < _LIKELY or self.is_on_target:
            return None
        has_new_answer = self._confidence > _LIKELY and not _any_same(self._seen, disputed.answer)
        if has_new_answer and disputed.answer and self._cues.insists < ENOUGH:
            return None
        self.answer = list(disputed.answer)
        self.suspicion = disputed.suspicion and disputed.suspicion._replace(is_defended=True)
        return Check(disputed.state, disputed.confidence, disputed.is_final, disputed.source)

    def _may_be_wrong_for(self, wanted: Sequence[Value]) -> bool:
        """Not if the value is hardly put forward or may be misread, or is a bare sum where an unknown is wanted."""
        is_side_sum = bool(self.answer and self.answer[-1].links and wanted[0].name) and not self.answer[-1].name
        is_ambiguous = any(value.side and value.side.is_ambiguous for value in self.answer)
        return self._confidence > _LIKELY and not (is_side_sum or is_ambiguous)

    def _is_finished(self) -> bool:
        return self._problem.is_finished_by(self.answer)

    def _by_answer(self) -> Iterator[checks.Offer]:
        """Against the answer to the whole problem, or else as a step on the way to it."""
        problem = self._problem
        if self.is_on_target and self._is_finished():
            way = "answer" if self._confidence > _LIKELY else "mention"
            yield checks.Offer(way, "right", problem.confidence)
        if self.is_on_target is not False:
            return
        mentioned = [
            confidence
            for value, confidence in self._confidences
            if answers.same_sets([value], problem.answer) and problem.is_finished_by([value])
        ]
        if mentioned:
            yield checks.Offer("mention", "right", max(mentioned))
        if (self._progress.has_solved and self._progress.doubted < _LIKELY) or not self._may_be_wrong_for(
            problem.answer
        ):
            return  # what follows a solution is a check, or another problem
        is_repeated = any(answers.same_sets(self.answer, own) for own in self._progress.wrong_answers)
        flags = [f"holds the answer {_any_same(self._seen, problem.answer)}", f"repeated {is_repeated}"]
        yield checks.Offer("answer", "wrong", problem.confidence, flags + checks.likeness(self.answer, problem.answer))
        # Where no step was asked for and no working is shown, a step's value is most likely a wrong answer by chance.
        is_unprompted = checks.answers_at_once(self._turn, problem) and problem.question and len(self._seen) < 2
        if problem.has_step(self.answer) and not is_unprompted:
            yield checks.Offer("step", "right", problem.confidence, flags)

    def _by_question(self) -> Iterator[checks.Offer]:
        """By working out what the tutor last asked."""
        asking = self._turn.previous
        best: dict[bool, tuple[float, Question]] = {}
        for question in self._questions if self.answer else ():
            holds = answers.same_sets(self.answer, question.answer)
            given = self.answer[0]
            is_restated = given.expression == question.posed or (given.amount is not None and not is_plain(given))
            is_unfinished = is_restated or not answers.is_finished(given, question.answer[0])
            is_a_part = len(self.answer) != len(question.answer) and _any_same(self.answer, question.answer)
            if (
                asking
                and holds is not None
                and not is_a_part
                and (not is_unfinished if holds else self._may_be_wrong_for(question.answer))
            ):
                asked = self._model(mentions.posed("asked", asking, question))
                if holds not in best or asked > best[holds][0]:
                    best[holds] = asked, question
        for holds, (asked, question) in best.items():
            flags = [question.kind, f"holds the answer {_any_same(self._seen, question.answer)}"]
            flags += checks.likeness(self.answer, question.answer)
            yield checks.Offer("question", "right" if holds else "wrong", asked, flags)

    def _by_equation(self) -> Iterator[checks.Offer]:
        """By whether the student's last equation follows from the problem's."""
        problem = self._problem
        solution = problem.solution
        own = _equations(self._turn) if problem.equations or solution else []
        if not own or own[-1] in problem.equations:
            return
        last = own[-1]
        holds = step_holds(last, problem.equations, solution)
        is_solved = last.left.expression.operation == "variable"
        is_one_root_of_several = holds and is_solved and len(problem.answer) > len(self.answer)
        if holds is not None and not is_one_root_of_several:
            flags = [
                f"solved {is_solved}",
                f"from the tutor's {step_holds(last, _equations(self._turn.previous), {})}",
                f"solution {bool(solution)} equations {min(len(problem.equations), 2)}",
            ]
            yield checks.Offer("equation", "right" if holds else "wrong", _LIKELY, flags)

    def _by_working(self) -> Iterator[checks.Offer]:
        """A false step of their own makes an attempt wrong, unless it ends on the right answer."""
        if not self.is_on_target and (slips := self._turn.slips):
            asserted = self._model(mentions.asserted(self._turn, slips[-1]))
            yield checks.Offer("working", "wrong", asserted, [f"algebra {slips[-1].value is None}"])


def is_plain(value: Value) -> bool:
    return value.side is not None and value.side.is_plain_number
