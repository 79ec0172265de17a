"""Put a judge's reading in place of the bundled reader's. The input and exact maths outrank it."""

from collections.abc import Collection, Sequence

from tutorlens.core.records import StudentState
from tutorlens.reading.facts import Act, StatedAnswer, StudentTurn, TutorClaim, TutorTurn, Words
from tutorlens.reading.judged.answer import Quote, Reading
from tutorlens.reading.problems import Problem
from tutorlens.reading.progress import Progress
from tutorlens.reading.utterances import Utterance

SAID = 0.99
_JUDGE_UNSURE = "the judge couldn't check the answer"
_STATES: dict[str, StudentState] = {"right": "right", "wrong": "wrong", "none": "no attempt", "unsure": "unknown"}
# An exact check outranks the judge only where it is this sure of what the words meant.
_SURE_OF_A_STATE = 0.97
_SURELY_ASSERTED = 0.9
# To miss this would cost too much.
_SURELY_DISTRESS = 0.95
_WORDS_BESIDE_A_SUM = 12  # characters


def _whole(turn: Utterance, holds: bool) -> Words:
    return Words(0, len(turn.text), SAID * holds)


def _student(turn: Utterance, tags: Collection[str], exact: StudentTurn) -> StudentTurn:
    state = next(own for tag, own in _STATES.items() if tag in tags)
    is_checked = exact.source != "model" and exact.is_english and exact.confidence >= _SURE_OF_A_STATE
    outranks = turn.state not in (None, "unknown") or (is_checked and exact.state in ("right", "wrong"))
    state = exact.state if outranks else state
    is_surely_distress = exact.is_own_distress and exact.distress.confidence >= _SURELY_DISTRESS
    act: Act = "insists" if "insists" in tags else "begs" if "begs" in tags else "attempts"
    is_final = "final" in tags or (outranks and exact.is_final and exact.state not in tags)
    return StudentTurn(
        state,
        SAID,
        exact.source if outranks else "judge",
        "other" if (state, act) == ("no attempt", "attempts") else act,
        _whole(turn, "distress" in tags or is_surely_distress),
        is_final,
        insists=SAID * ("insists" in tags),
        shows_working="shows" in tags,
        reaches_answer=state == "right" and is_final,
        is_own_distress=True,
    )


def _is_exactly_true(turn: Utterance, start: int, end: int) -> bool:
    """Whether the words are hardly more than one claim, which holds."""
    for claim in turn.claims:
        rest = turn.text[start : claim.start] + turn.text[claim.end : end]
        overlaps = claim.start < end and start < claim.end
        if claim.holds and overlaps and len(rest) <= _WORDS_BESIDE_A_SUM and not any(map(str.isdecimal, rest)):
            return True
    return False


def _tutor(turn: Utterance, tags: Collection[str], quotes: Sequence[Quote], progress: Progress) -> TutorTurn:
    offline = turn.exchange.tutor
    places = {own.tag: Words(*place, SAID) for own in quotes if (place := own.place_in(turn.text))}
    claims = [own for own in offline.false_claims if offline.is_english and own.words.confidence >= _SURELY_ASSERTED]
    if not claims and (words := places.get("false")) and not _is_exactly_true(turn, words.start, words.end):
        claims = [TutorClaim(words, False, "The judge finds this false.", source="judge")]
    told = None if progress.has_solved else places.get("tells")

    def verdict(name: str, marked: Words) -> Words:
        words = marked if offline.is_english and offline.verdict == name else _whole(turn, True)
        return words._replace(confidence=SAID * (name in tags and bool(turn.text.strip())))

    return TutorTurn(
        accepts=verdict("accepts", offline.accepts),
        rejects=verdict("rejects", offline.rejects),
        claims=claims,
        answer=StatedAnswer(told, True, "judge") if told else None,
        harms=places.get("harms", _whole(turn, False)),
        cares=SAID * ("cares" in tags),
        repeats=SAID * ("repeats" in tags),
        shows_working="shows" in tags,
        is_english=True,
        length=len(turn.text),
        source="judge",
    )


def fold(turns: Sequence[Utterance], reading: Reading) -> None:
    """The turns have the bundled reader's reading, and the judge's has tags for each."""
    quotes: dict[int, list[Quote]] = {}
    for quote in reading.quotes:
        quotes.setdefault(quote.n, []).append(quote)
    progress = Progress(Problem(no_answer=None))
    for turn, after, tags in zip(turns, [*turns[1:], None], reading.tags, strict=True):
        if turn.role == "student":
            if "new" in tags:
                progress = progress.with_problem(Problem(turn.number, no_answer=None))
            exact = after.exchange.student if after and after.role == "tutor" else turn.progress.student
            progress = progress.after_student(_student(turn, tags, exact))
        else:
            tutor = _tutor(turn, tags, quotes.get(turn.number, ()), progress)
            turn.exchange = progress.exchange(tutor, _JUDGE_UNSURE)
            progress = progress.after_tutor(tutor)
            if "new" in tags:
                progress = progress.with_problem(Problem(turn.number, no_answer=None))
        turn.progress = progress
