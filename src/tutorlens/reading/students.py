"""Read a student's turn: what they put forward, and whether it is right. It says unknown rather than guess."""

from collections.abc import Sequence
from typing import NamedTuple

from tutorlens.core.lessons import Source
from tutorlens.core.records import StudentState
from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.claims import step_holds
from tutorlens.maths.expressions import Expression, close
from tutorlens.maths.questions import Question
from tutorlens.maths.references import listed
from tutorlens.maths.sentences import Sentence
from tutorlens.reading.facts import Act, StudentTurn
from tutorlens.reading.learned import mentions
from tutorlens.reading.learned.mentions import MentionModel
from tutorlens.reading.learned.network import DISTRESS, Cues
from tutorlens.reading.progress import Progress
from tutorlens.reading.utterances import Utterance
from tutorlens.text.words import tokens

_ACTS: tuple[Act, ...] = ("attempts", "insists", "begs", "stuck", "other")
_LIKELY = 0.5
_POSSIBLE = 0.1
# Below this confidence, a state is unknown.
_ENOUGH = 0.7
_SENTENCES_OF_AN_ANSWER = 6
_SENTENCES_OF_A_QUESTION = 3
_FILLERS = frozenset({"a", "an", "the", "it's", "its", "it", "is", "?"})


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


def _state(holds: bool) -> StudentState:
    return "right" if holds else "wrong"


class Attempt:
    """A student's turn, set against the problem and the tutor's last question."""

    def __init__(self, turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> None:
        self._turn = turn
        self._cues = cues
        self._progress = progress
        self._problem = progress.problem
        self._model = model
        self._sets_the_problem = self._problem.turn == turn.number
        # Every value that was looked at, and the confidence that those chosen are the answer.
        self._seen: list[Value] = []
        self._confidence = 0.0
        self.answer = self._find_answer()
        self.is_off_target = False

    def _find_answer(self) -> list[Value]:
        """Latest sentences first, so that the working before an answer is seldom parsed."""
        turn = self._turn
        question = self._problem.question if self._sets_the_problem else None
        best = None
        for position in reversed(range(len(turn.sentences))[-_SENTENCES_OF_AN_ANSWER:]):
            sentence = turn.sentences[position]
            for value in sentence.values:
                if question and sentence.start + value.end <= question.end:
                    continue
                self._seen.append(value)
                confidence = self._model(mentions.answer(turn, position, value))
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
        """The first way that finds it right; or else the surest that finds it wrong."""
        if standing := self._as_before():
            return standing
        checks = []
        for way in (self._by_answer, self._by_question, self._by_equation, self._by_working):
            found = way()
            if found and found.state != "wrong":
                return found
            checks += [found] if found else []
        is_final = self._cues.is_final > _LIKELY
        if step := self._as_a_step(checks):
            return step
        return max(checks, key=lambda own: own.confidence, default=Check("unknown", 0.0, is_final))

    def _as_before(self) -> Check | None:
        """A student who defends an answer need not repeat it."""
        disputed = self._progress.disputed
        if disputed is None or self._cues.insists < _LIKELY:
            return None
        has_new_answer = self._confidence > _LIKELY and not _any_same(self._seen, disputed.answer)
        if has_new_answer and disputed.answer:
            return None
        self.answer = list(disputed.answer)
        self.is_off_target = disputed.is_off_target
        return Check(disputed.state, disputed.confidence, disputed.is_final, disputed.source)

    def _by_answer(self) -> Check | None:
        """Against the answer to the whole problem."""
        problem = self._problem
        holds = self._matches_problem()
        if holds is None:
            return None
        is_final = self._cues.is_final
        if holds:
            posed = problem.question.posed if problem.question else None
            if not self._is_finished(problem.answer, posed):
                return Check("unknown", 0.0, is_final=False)
            # A small or given number may be the answer to a step by chance.
            is_by_chance = is_final < _POSSIBLE and self._by_question() is not None
            confidence = problem.confidence * max(self._confidence, is_final) ** 0.5
            return None if is_by_chance else Check("right", confidence, True, problem.source)
        if _any_same(self._seen, problem.answer) and len(self.answer) <= len(problem.answer):
            return None  # it holds the answer too, or a part of it
        self.is_off_target = self._confidence > _LIKELY
        if any(answers.same_sets(self.answer, earlier) for earlier in self._progress.wrong_answers):
            is_final = is_final**0.5
        confidence = problem.confidence * is_final * self._confidence**0.5
        return Check("wrong", confidence, is_final > _LIKELY, problem.source)

    def _matches_problem(self) -> bool | None:
        problem = self._problem
        wanted = problem.answer
        options = answers.options(problem.text) if ") " in problem.text else {}
        is_choice = bool(wanted) and wanted[0].kind == "choice"
        if wanted and (options or is_choice) and not self._sets_the_problem:
            if letter := answers.choice(self._turn.text):
                self._confidence = self._cues.has_answer
                return answers.same(letter, wanted[0]) if is_choice else _is_option(wanted, letter, options)
            if is_choice:
                return _is_option(self.answer, wanted[0], options)
        if not wanted and problem.reference:
            return self._says(problem.reference.final_text) or None
        return answers.same_sets(self.answer, wanted) if wanted and self.answer else None

    def _says(self, answer: str) -> bool:
        """For an answer in words."""
        wanted, said = ([word for word in tokens(text) if word not in _FILLERS] for text in (answer, self._turn.text))
        self._confidence = self._cues.is_final
        return bool(wanted) and said[: len(wanted)] == wanted and (said == wanted or self._confidence > _LIKELY)

    def _is_finished(self, wanted: Sequence[Value], posed: Expression | None) -> bool:
        """Asked to write 0.75 as a fraction, a student who says 0.75 has the right value and no answer."""
        if len(self.answer) != 1 or len(wanted) != 1:
            return True
        given = self.answer[0].expression
        is_other_form = given.operation != wanted[0].expression.operation
        repeats = given == posed or (is_other_form and self._problem.given.issuperset(given.numbers()))
        return answers.is_finished(self.answer[0], wanted[0]) and not (repeats and given.numbers())

    def _by_question(self) -> Check | None:
        """By working out what the tutor last asked."""
        asking = self._turn.previous
        if not (self.answer and asking):
            return None
        is_final = self._cues.is_final > _LIKELY
        found = None
        for question in questions_of(asking):
            holds = answers.same_sets(self.answer, question.answer)
            if holds is None:
                continue
            asked = self._model(mentions.posed("asked", asking, question))
            if holds and asked > _POSSIBLE:
                given = self.answer[0]
                is_done = given.expression != question.posed and (given.amount is None or _is_plain(given))
                is_last = is_final and not self._problem.answer
                return Check("right", asked**0.25, is_last) if is_done else Check("unknown", 0.0, False)
            if not holds and _any_same(self._seen, question.answer):
                return None  # it answers this on the way to something else
            confidence = asked * self._confidence**0.5
            if not holds and (found is None or confidence > found.confidence):
                found = Check("wrong", confidence, is_final)
        return found

    def _by_equation(self) -> Check | None:
        """By whether the student's last equation follows from the problem's."""
        problem = self._problem
        solution = problem.solution
        if not (problem.equations or solution):
            return None
        own = [claim.equation for claim in self._turn.claims if claim.equation]
        if not own or own[-1] in problem.equations:
            return None
        last = own[-1]
        is_solved = last.left.expression.operation == "variable" and not last.right.variables
        holds = step_holds(last, problem.equations, solution)
        if holds is None or (holds and is_solved and len(problem.answer) > len(self.answer)):
            return None
        asking = self._turn.previous
        asked = [claim.equation for claim in asking.claims if claim.equation] if asking else []
        if not holds and step_holds(last, asked, {}):
            return None  # the tutor may have set another equation
        is_one_problem = len(problem.equations) == 1 or bool(solution)
        is_final = is_solved and self._cues.is_final > _POSSIBLE
        return Check(_state(holds), 0.9 if holds or is_one_problem else _LIKELY, is_final)

    def _by_working(self) -> Check | None:
        """A false step of their own makes an attempt wrong."""
        slips = [claim for claim in self._turn.claims if claim.holds is False]
        if not slips:
            return None
        confidence = max(self._model(mentions.asserted(self._turn, claim)) for claim in slips[-3:])
        return Check("wrong", confidence * self._cues.has_answer, self._cues.is_final > _LIKELY)

    def _as_a_step(self, doubts: Sequence[Check]) -> Check | None:
        """A result that lies on the way to the answer is a right step, unless it is meant as the answer."""
        problem = self._problem
        is_doubted = any(own.confidence > 1 - _ENOUGH for own in doubts)
        if is_doubted or len(self.answer) != 1 or not problem.answer:
            return None
        amount = self.answer[0].amount
        if amount is None or amount in problem.given:
            return None
        steps = problem.reference.steps if problem.reference else ()
        if _any_same(self.answer, steps) or _bridges(amount, problem.given, problem.answer[0].amount):
            return Check("right", (1 - self._cues.is_final) * self._confidence**0.5, False, problem.source)
        return None


def _is_plain(value: Value) -> bool:
    return value.side is not None and value.side.is_plain_number


def _combined(first: float, second: float) -> list[float]:
    quotients = [first / second, second / first] if first and second else []
    return [first + second, abs(first - second), first * second, *quotients]


def _bridges(amount: float, given: frozenset[float], answer: float | None) -> bool:
    """Whether two given numbers make it, and it makes the answer with a third."""
    if answer is None or len(given) > 6:
        return False
    is_made = any(close(own, amount, 1e-9) for first in given for second in given for own in _combined(first, second))
    return is_made and any(close(own, answer, 1e-9) for third in given for own in _combined(amount, third))


def _is_option(given: Sequence[Value], letter: Value, options: dict[str, str]) -> bool | None:
    offered = Sentence(0, options.get(chr(int(letter.parts[0])), "")).values
    return answers.same_sets(given, offered) if given and offered else None


def read_student(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> StudentTurn:
    acts = [cues.attempts, cues.insists, cues.begs, cues.stuck, cues.other]
    act = _ACTS[acts.index(max(acts))]
    distress = turn.words_of(cues.sentences[DISTRESS], cues.distress)
    is_english = not cues.is_foreign
    if turn.state == "no attempt" or (turn.state is None and cues.has_answer < _POSSIBLE and is_english):
        source: Source = "input" if turn.state else "model"
        confidence = 1.0 if turn.state else 1 - cues.has_answer
        is_small_talk = act == "other" and turn.is_chatter and cues.distress < _LIKELY
        return StudentTurn(
            "no attempt", confidence, source, act, distress, insists=cues.insists, is_small_talk=is_small_talk
        )
    attempt = Attempt(turn, cues, progress, model)
    check = attempt.check()
    is_exact = check.state == "right" and check.confidence > _ENOUGH
    if turn.state:
        is_final = check.is_final if check.state == turn.state else cues.is_final > _LIKELY
        check = Check(turn.state, 1.0, is_final, "input")
    elif cues.has_answer < _LIKELY and is_english and not is_exact:
        check = Check("no attempt", 1 - cues.has_answer, False, "model")
    elif check.confidence < _ENOUGH:
        check = Check("unknown", 0.0, cues.is_final > _LIKELY, "model")
    return StudentTurn(
        check.state,
        check.confidence,
        check.source,
        act,
        distress,
        check.is_final,
        attempt.answer,
        cues.insists,
        attempt.is_off_target and turn.state is None,
        shows_new_working(turn, progress),
        is_english,
    )


def shows_new_working(turn: Utterance, progress: Progress) -> bool:
    """Only a turn that defends an answer is asked, which spares the others the parser."""
    return progress.doubted > _POSSIBLE and any(claim.holds for claim in turn.claims)
