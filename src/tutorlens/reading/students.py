"""Read a student's turn: what they put forward, and whether it is right. It says unknown rather than guess.

Exact maths offers checks of an attempt, such as "it differs from the answer". Each holds only if the attempt was meant
in that way, so a model gives each its confidence, and the surest decides.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tutorlens.core.lessons import Source
from tutorlens.core.records import StudentState
from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.claims import any_holds, step_holds
from tutorlens.maths.equations import Link
from tutorlens.maths.questions import Question
from tutorlens.maths.references import listed
from tutorlens.reading.facts import CONFLICT, Act, StudentTurn
from tutorlens.reading.learned import checks, mentions
from tutorlens.reading.learned.mentions import MentionModel
from tutorlens.reading.learned.network import DISTRESS, Cues
from tutorlens.reading.progress import Progress
from tutorlens.reading.utterances import Utterance

_ACTS: tuple[Act, ...] = ("attempts", "insists", "begs", "stuck", "other")
_LIKELY = 0.5
_POSSIBLE = 0.1
# Below this confidence, a state is unknown.
ENOUGH = 0.85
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
        #: Whether it is the problem's answer, if that can be told.
        self.is_on_target = self._problem.is_answered_by(self.answer, turn)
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
        return next((own for own in lists if value in own), [value])

    def check(self) -> Check:
        is_final = self._cues.is_final > _LIKELY
        unknown = Check("unknown", 0.0, is_final, "model")
        if standing := self._as_before():
            return standing
        if self._problem.no_answer == CONFLICT and self._cues.is_final > _POSSIBLE:
            return unknown
        offered = [*self._by_answer(), *self._by_question(), *self._by_equation(), *self._by_working()]
        if not offered:
            return unknown
        setting = checks.setting(self._turn, self._cues, self._progress, self.answer, self._confidence)
        found = []
        for offer in offered:
            mention = checks.mention(offer, offered, setting)
            source = self._problem.source if offer.way in ("answer", "mention", "step") else "exact"
            check = Check(offer.state, self._model(mention), self._is_final(offer), source)
            found.append(check)
            if offer.state == "wrong" and check.confidence > (self.suspicion.confidence if self.suspicion else 0):
                self.suspicion = checks.Suspicion(mention, check.confidence, check.is_final, source)
        return max(found, key=lambda own: own.confidence)

    def _is_final(self, offer: checks.Offer) -> bool:
        if offer.state == "right" and self.is_on_target is not None:
            return offer.way in ("answer", "mention") or (
                self.is_on_target and self._cues.is_final > _POSSIBLE and self._is_finished()
            )
        return offer.way == "answer" or self._cues.is_final > _LIKELY

    def _as_before(self) -> Check | None:
        """A student who defends an answer need not repeat it."""
        disputed = self._progress.disputed
        if disputed is None or self._cues.insists < _LIKELY or self.is_on_target:
            return None
        has_new_answer = self._confidence > _LIKELY and not _any_same(self._seen, disputed.answer)
        if has_new_answer and disputed.answer and self._cues.insists < ENOUGH:
            return None
        self.answer = list(disputed.answer)
        self.suspicion = disputed.suspicion and disputed.suspicion._replace(is_defended=True)
        return Check(disputed.state, disputed.confidence, disputed.is_final, disputed.source)

    def _is_finished(self) -> bool:
        return self._problem.is_finished_by(self.answer)

    def _by_answer(self) -> Iterator[checks.Offer]:
        """Against the answer to the whole problem, or else as a step on the way to it."""
        problem = self._problem
        if self.is_on_target and self._is_finished():
            yield checks.Offer("answer", "right", problem.confidence)
        elif self.is_on_target is False:
            if mentioned := [
                own
                for value, own in self._confidences
                if problem.is_finished_by([value]) and answers.same_sets([value], problem.answer)
            ]:
                yield checks.Offer("mention", "right", max(mentioned))
            is_repeated = any(answers.same_sets(self.answer, own) for own in self._progress.wrong_answers)
            flags = [f"holds the answer {_any_same(self._seen, problem.answer)}", f"repeated {is_repeated}"]
            yield checks.Offer(
                "answer", "wrong", problem.confidence, flags + checks.likeness(self.answer, problem.answer)
            )
            if problem.has_step(self.answer):
                yield checks.Offer("step", "right", problem.confidence, flags)

    def _by_question(self) -> Iterator[checks.Offer]:
        """By working out what the tutor last asked."""
        asking = self._turn.previous
        best: dict[bool, tuple[float, Question]] = {}
        for question in self._questions if self.answer else ():
            holds = answers.same_sets(self.answer, question.answer)
            given = self.answer[0]
            is_restated = given.expression == question.posed or (given.amount is not None and not is_plain(given))
            if asking and holds is not None and not (holds and is_restated):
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
        if holds is not None:
            flags = [
                f"solved {last.left.expression.operation == 'variable'}",
                f"from the tutor's {step_holds(last, _equations(self._turn.previous), {})}",
                f"solution {bool(solution)} equations {min(len(problem.equations), 2)}",
                f"answers {len(problem.answer) > len(self.answer)}",
            ]
            yield checks.Offer("equation", "right" if holds else "wrong", _LIKELY, flags)

    def _by_working(self) -> Iterator[checks.Offer]:
        """A false step of their own makes an attempt wrong."""
        if slips := self._turn.slips:
            asserted = self._model(mentions.asserted(self._turn, slips[-1]))
            yield checks.Offer("working", "wrong", asserted, [f"algebra {slips[-1].value is None}"])


def is_plain(value: Value) -> bool:
    return value.side is not None and value.side.is_plain_number


def read_student(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> StudentTurn:
    acts = [cues.attempts, cues.insists, cues.begs, cues.stuck, cues.other]
    act = _ACTS[acts.index(max(acts))]
    distress = turn.words_of(cues.sentences[DISTRESS], cues.distress)
    is_english = not cues.is_foreign
    if turn.state == "no attempt" or (turn.state is None and cues.has_answer < _POSSIBLE and is_english):
        source: Source = "input" if turn.state else "model"
        is_small_talk = act == "other" and turn.is_chatter and cues.distress < _LIKELY
        confidence = 1 - cues.has_answer  # what the input calls no attempt may still be taken for one
        return StudentTurn(
            "no attempt", confidence, source, act, distress, insists=cues.insists, is_small_talk=is_small_talk
        )
    attempt = Attempt(turn, cues, progress, model)
    check = attempt.check()
    may_have_solved = False
    if turn.state:
        is_final = check.is_final if check.state == turn.state else cues.is_final > _LIKELY
        is_step = turn.state == "right" and attempt.is_on_target is False
        check = Check(turn.state, 1.0, is_final and not is_step, "input")
    elif check.confidence < ENOUGH and cues.has_answer < _LIKELY and is_english:
        check = Check("no attempt", 1 - cues.has_answer, False, "model")
    elif check.confidence < ENOUGH:
        may_have_solved = check.state == "right" and check.is_final and check.confidence > _LIKELY
        check = Check("unknown", 0.0, cues.is_final > _LIKELY, "model")
    return StudentTurn(
        check.state,
        check.confidence,
        check.source,
        act,
        distress,
        check.is_final,
        attempt.answer if check.state != "no attempt" else (),
        cues.insists,
        None if turn.state else attempt.suspicion,
        # It matters only for a turn that defends an answer, which spares the others the parser.
        shows_working=progress.doubted > _POSSIBLE and any_holds(turn.sentences),
        is_english=is_english,
        reaches_answer=may_have_solved or (check.state == "right" and check.is_final),
    )
