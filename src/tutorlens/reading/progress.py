"""What is carried forward from turn to turn."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from tutorlens.core.lessons import Outcome
from tutorlens.maths.answers import Value
from tutorlens.maths.equations import Link
from tutorlens.maths.references import Reference
from tutorlens.reading.facts import Exchange, StudentTurn, TutorTurn, Words
from tutorlens.reading.problems import Problem
from tutorlens.reading.utterances import Utterance

SILENCE = StudentTurn("no attempt", 1.0, "exact", "other", Words(0, 0, 0.0))
_MOST_EQUATIONS = 12
_MOST_WRONG_ANSWERS = 4
_LIKELY = 0.5
_SURELY_ACCEPTED = 0.8  # as for the finding
_POSSIBLE = 0.1


class Progress(Struct, frozen=True, gc=False):
    problem: Problem = Problem()
    # A reference that has yet to meet its problem.
    reference: Reference | None = None
    # The student's last turn, and their last attempt that the tutor didn't accept.
    student: StudentTurn = SILENCE
    disputed: StudentTurn | None = None
    # Their last answer to the whole problem, if it is neither right nor accepted.
    standing: StudentTurn | None = None
    # Only right after an attempt: the progress before it, so that the reply can change its reading.
    before_student: "Progress | None" = None
    # The confidence that the tutor doubted the disputed attempt.
    doubted: float = 0.0
    # The parts of an answer of several values that the student has given so far.
    parts: Sequence[Value] = ()
    wrong_answers: tuple[Sequence[Value], ...] = ()
    # The latest that anyone wrote, to which a step may refer.
    equations: tuple[Link, ...] = ()
    # Whether some turn since the problem's may have set another.
    may_be_another_problem: bool = False
    has_attempted: bool = False
    has_solved: bool = False
    was_told: bool = False
    may_be_told: bool = False
    # Whether a wrong answer to the whole problem stands; and a wrong step.
    has_wrong_answer: bool = False
    has_wrong_step: bool = False
    outcome: Outcome = "unfinished"

    @property
    def has_open_mistake(self) -> bool:
        """An answer that nobody could check is answered as a mistake is, until the tutor accepts it."""
        is_in_doubt = self.disputed is not None and self.disputed.state == "unknown"
        return self.has_wrong_answer or self.has_wrong_step or is_in_doubt

    def exchange(self, tutor: TutorTurn, no_answer: str | None) -> Exchange:
        return Exchange(
            self.student, tutor, self.doubted, self.has_attempted, self.has_solved, self.has_open_mistake, no_answer
        )

    def with_problem(self, problem: Problem) -> "Progress":
        """The last problem's outcome stands until the student takes this one up."""
        reference = self.reference
        if reference:
            problem = problem.with_reference(reference)
        waiting = None if problem.reference else reference
        return Progress(problem, waiting, self.student, has_attempted=self.has_attempted, outcome=self.outcome)

    def with_equations(self, turn: Utterance) -> "Progress":
        own = [claim.equation for claim in turn.claims if claim.equation]
        return replace(self, equations=(*self.equations, *own)[-_MOST_EQUATIONS:]) if own else self

    def after_student(self, student: StudentTurn) -> "Progress":
        if student.state == "no attempt":
            return replace(self, student=student, before_student=None)
        is_right = student.state == "right"
        is_wrong = student.state == "wrong"
        is_given_as_right = is_right and student.confidence == 1
        settles = (is_wrong and student.is_final) or student.reaches_answer or is_given_as_right
        has_solved = student.reaches_answer or (self.has_solved and not (is_wrong and student.is_final))
        wrong_answers = self.wrong_answers
        if student.answer and student.is_final and (is_wrong or student.suspicion):
            wrong_answers = (*wrong_answers, student.answer)[-_MOST_WRONG_ANSWERS:]
        defends = student.insists > _LIKELY
        return replace(
            self,
            student=student,
            before_student=self,
            standing=None if has_solved else student if student.is_final else self.standing,
            disputed=student if not (has_solved and student.state == "unknown") else None,
            doubted=self.doubted if defends else 0.0,
            wrong_answers=wrong_answers,
            parts=student.answer if self.problem.has_parts(student.answer) else self.parts,
            has_attempted=True,
            has_solved=has_solved,
            has_wrong_answer=is_wrong if settles else self.has_wrong_answer,
            has_wrong_step=is_wrong or (self.has_wrong_step and not is_right),
            outcome=self._outcome_after(student, has_solved),
        )

    def _outcome_after(self, student: StudentTurn, has_solved: bool) -> Outcome:
        if self.was_told:
            return "told"
        if has_solved:
            has_moved_off = student.is_final and student.suspicion is not None and not student.reaches_answer
            return "unknown" if self.may_be_told or has_moved_off else "solved"
        # Where the answer is known, an attempt that misses it has not solved the problem, whatever it was meant for.
        may_be_right = self.problem.no_answer is not None or (student.is_final and not student.suspicion)
        return "unknown" if student.state == "unknown" and may_be_right else "unfinished"

    def after_tutor(self, tutor: TutorTurn) -> "Progress":
        student = self.student
        tells = tutor.tells_answer
        may_tell = (
            tutor.answer is not None and bool(tutor.answer.is_right) and tutor.answer.words.confidence > _POSSIBLE
        )
        outcome = "told" if tells else self.outcome
        disputed = self.disputed
        standing = self.standing
        doubted = max(self.doubted, tutor.rejects.confidence)
        has_solved = self.has_solved
        if tutor.verdict == "rejects" and student.reaches_answer and student.state != "right":
            has_solved = False  # it may have been the answer's number by chance
            outcome = "unknown"
        if tutor.verdict == "accepts" and student.state != "no attempt":
            disputed = None
            doubted = 0.0
            standing = None if student.is_final else standing
            if student.state == "wrong" and student.is_final:
                outcome = "wrong" if student.confidence * tutor.accepts.confidence >= _SURELY_ACCEPTED else "unknown"
        return replace(
            self,
            before_student=None,
            disputed=disputed,
            standing=standing,
            doubted=doubted,
            has_solved=has_solved,
            was_told=self.was_told or tells,
            may_be_told=self.may_be_told or may_tell,
            outcome=outcome,
        )
