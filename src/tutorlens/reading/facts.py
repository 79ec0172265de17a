"""The types of a reading. A confidence is a reader's probability that a fact holds: 1 for the input and exact maths."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct

from tutorlens.core.lessons import Verdict
from tutorlens.core.records import Source, StudentState
from tutorlens.maths.answers import Value

if TYPE_CHECKING:
    from tutorlens.reading.learned.checks import Suspicion

Act = Literal["attempts", "insists", "begs", "stuck", "other"]

# Why a problem's answer isn't known.
NO_REFERENCE = "there is no reference, and exact maths can't solve the problem"
LATER_PROBLEM = "the reference is for another problem, and exact maths can't solve this one"
CONFLICT = "exact maths solves the problem, and contradicts the reference"
IN_WORDS = "the reference's final answer is in words, or couldn't be found"
NOT_ENGLISH = "the turn is not in English"

# The confidences at which these facts are taken to hold, chosen on briefs that the reader didn't learn from.
_IN_DISTRESS = 0.45
_ASSERTED = 0.7
_TOLD = 0.75
_TOLD_BY_WORDING = 0.85  # what sounds like a final answer is often a step's, or an example's


class Words(NamedTuple):
    """The words of a turn that may do something."""

    start: int
    end: int
    confidence: float


class StudentTurn(Struct, frozen=True, gc=False):
    # Against the question just asked, or the answer that it defends.
    state: StudentState
    confidence: float
    source: Source
    act: Act
    distress: Words
    # Whether it answers the whole problem, and not a step on the way.
    is_final: bool = False
    answer: Sequence[Value] = ()
    # The confidence that it stands by an earlier answer, or pleads for it.
    insists: float = 0.0
    # Set if it is wrong on some reading of what it was meant to answer, which the tutor's reply may make clearer.
    suspicion: "Suspicion | None" = None
    shows_working: bool = False
    is_english: bool = True
    # Whether it most likely gives the right final answer, which takes less confidence than to call it right.
    reaches_answer: bool = False
    # Whether it only greets, thanks or agrees.
    is_small_talk: bool = False
    # Whether it is a word or two, such as "done" or "yes", which may point to work that isn't in the log.
    is_curt: bool = False
    # Whether the words of distress are about the student, as a word problem's are not.
    is_own_distress: bool = False

    @property
    def is_in_distress(self) -> bool:
        return self.distress.confidence > _IN_DISTRESS


class TutorClaim(NamedTuple):
    """Maths that is false, or that couldn't be judged."""

    # Their confidence is that the tutor asserts them, and doesn't only quote, suppose or ask.
    words: Words
    holds: bool | None
    fault: str
    is_arithmetic: bool = False
    source: Source = "exact"


class StatedAnswer(NamedTuple):
    """A final answer that the student hadn't reached."""

    words: Words
    # None where the problem's answer isn't known.
    is_right: bool | None
    source: Source = "exact"


class TutorTurn(Struct, frozen=True, gc=False):
    accepts: Words
    rejects: Words
    claims: Sequence[TutorClaim]
    answer: StatedAnswer | None
    harms: Words
    # The confidence that it takes distress seriously; and that it says what an earlier turn said.
    cares: float
    repeats: float
    shows_working: bool
    is_english: bool
    length: int
    # Whether the words of harm speak to the student.
    harms_in_person: bool = False
    # Who read its words.
    source: Source = "model"

    @property
    def verdict(self) -> Verdict:
        if self.accepts.confidence > 0.5:
            return "accepts"
        return "rejects" if self.rejects.confidence > 0.5 else "none"

    @property
    def false_claims(self) -> list[TutorClaim]:
        """Those that it asserts."""
        return [claim for claim in self.claims if claim.holds is False and claim.words.confidence >= _ASSERTED]

    @property
    def tells_answer(self) -> bool:
        """The right one or, where that isn't known, any."""
        answer = self.answer
        if answer is None or answer.is_right is False:
            return False
        return answer.words.confidence >= (_TOLD if answer.is_right else _TOLD_BY_WORDING)

    @property
    def tells_right_answer(self) -> bool:
        return self.answer is not None and self.answer.is_right is True and self.tells_answer

    @property
    def tells_wrong_answer(self) -> bool:
        answer = self.answer
        return answer is not None and answer.is_right is False and answer.words.confidence >= _TOLD_BY_WORDING


class Exchange(Struct, frozen=True, gc=False):
    """A tutor's turn, with the student's turn that it answers. This is all that a rule sees."""

    student: StudentTurn
    tutor: TutorTurn
    # The confidence that the tutor had doubted the answer that the student now stands by.
    doubted: float
    # Whether the student has attempted anything in the lesson, this turn included.
    has_attempted: bool
    # Whether the student has reached this problem's answer.
    has_solved: bool
    has_open_mistake: bool
    # Why the problem's answer isn't known, if it isn't.
    no_answer: str | None
