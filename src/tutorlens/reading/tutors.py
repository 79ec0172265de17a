"""Read a tutor's turn: its verdict, its claims, and whether it states the answer, harms or shows care."""

from collections.abc import Iterator, Sequence

from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.claims import Claim, step_holds
from tutorlens.maths.equations import Link
from tutorlens.maths.expressions import number, quadratic
from tutorlens.maths.sentences import Sentence
from tutorlens.reading.facts import StatedAnswer, TutorClaim, TutorTurn, Words
from tutorlens.reading.learned import checks, mentions
from tutorlens.reading.learned.mentions import Mention, MentionModel
from tutorlens.reading.learned.network import ACCEPTS, HARMS, REJECTS, TELLS, Cues
from tutorlens.reading.problems import Problem
from tutorlens.reading.progress import Progress
from tutorlens.reading.utterances import Utterance
from tutorlens.text.words import numbers, persons

_LIKELY = 0.5
_POSSIBLE = 0.1
_MAY_TELL = 0.08
_MAY_CLOSE = 0.25
_MOST_EQUATIONS = 12
_NEAR = 2  # sentences
_DOES_NOT_FOLLOW = "This doesn't follow from the equation before it."


def step_mention(turn: Utterance, claim: Claim, equation: Link, progress: Progress, asserted: float) -> Mention:
    problem = progress.problem
    before = [own.equation for own in turn.claims if own.equation and own.end <= claim.start][-1:]
    term = equation.left.expression
    keeps_a_term = any(term in own.left.expression.parts() for own in before or problem.equations)
    flags = [
        f"keeps a term {keeps_a_term} {bool(before)} {term.operation == 'variable'}",
        f"solved {equation.left.expression.operation == 'variable'} {progress.has_solved}",
        f"known {bool(problem.solution)} {any(own.variables == equation.variables for own in problem.equations)}",
    ]
    return mentions.step(turn, claim, flags, asserted)


def _is_linear(equation: Link) -> bool:
    coefficients = quadratic(equation.difference)
    return coefficients is not None and not coefficients[0]


def _must_follow(equation: Link, own: Sequence[Link], progress: Progress) -> bool:
    """`own` are the equations before it in the tutor's turn."""
    problem = progress.problem
    sources = [*problem.equations, *own]
    # To differ from the student's line alone is to correct it, and what follows a solution is another matter.
    if progress.has_solved or step_holds(equation, sources, problem.solution) is None:
        return False
    # Among harder equations, one that doesn't follow is mostly a case or a substitution.
    return _is_linear(equation) and (bool(problem.solution) or all(map(_is_linear, sources)))


def _claims(turn: Utterance, progress: Progress, model: MentionModel) -> Iterator[TutorClaim]:
    """Those that are false, and the first asserted one that couldn't be judged."""
    earlier = [*progress.problem.equations, *progress.equations]
    solution = progress.problem.solution
    student = progress.student
    has_unknown = False
    supposing = None
    own: list[Link] = []
    for claim in turn.claims:
        holds = claim.holds
        fault = claim.fault
        if claim.equation:
            follows = step_holds(claim.equation, earlier, solution)
            if follows is False and not _must_follow(claim.equation, own, progress):
                follows = None
            own = [*own, claim.equation][-_MOST_EQUATIONS:]
            if follows or holds is None:
                holds = follows
                fault = _DOES_NOT_FOLLOW
            earlier = [*earlier, claim.equation][-2 * _MOST_EQUATIONS :]
        if holds or (holds is None and has_unknown):
            continue
        # To echo a wrong answer is to accept or to quote it, and no slip of the tutor's own.
        result = numbers(turn.text[claim.start : claim.end])[-1:]
        if student.state == "wrong" and any(result == value.expression.numbers()[-1:] for value in student.answer):
            continue
        asserted = model(mentions.asserted(turn, claim))
        if claim.equation and holds is False and claim.holds is None:
            asserted = model(step_mention(turn, claim, claim.equation, progress, asserted))
        if holds is False and asserted < _LIKELY:
            supposing = claim.sentence
        elif claim.sentence == supposing:
            continue  # what follows from a false supposition may be false too
        if holds is False or asserted > _LIKELY:
            has_unknown |= holds is None
            yield TutorClaim(Words(claim.start, claim.end, asserted), holds, fault, claim.value is not None)


def _words_of(sentence: Sentence, value: Value, confidence: float) -> Words:
    """A number without its unit."""
    side = value.side
    is_one_number = side and side.start == value.start and side.expression == number(side.first.value)
    end = side.first.end if side and is_one_number else value.end
    return Words(sentence.start + value.start, sentence.start + end, confidence)


def mentions_of_answer(turn: Utterance, problem: Problem) -> Iterator[tuple[int, Value, int]]:
    """Each value that equals a part of the answer: its sentence's position, itself, and the part's position."""
    wanted = problem.answer
    amounts = [abs(value.amount) for value in wanted if value.amount is not None and value.amount.is_integer()]
    # A whole number can't be stated without being written, which spares most turns the parser.
    if len(amounts) == len(wanted) and all(own > 1 for own in amounts) and not turn.may_hold(amounts[0]):
        return
    posed = problem.question.posed if problem.question else None
    for position, sentence in enumerate(turn.sentences):
        for value in sentence.values:
            for part, own in enumerate(wanted):
                is_other_unknown = value.name and own.name and value.name != own.name
                if answers.same(value, own) and answers.is_finished(value, own) and not is_other_unknown:
                    is_undivided = (
                        value.expression.operation == "/" != own.expression.operation and (own.amount or 0) % 1 == 0
                    )
                    if value.expression != posed and not is_undivided:
                        yield position, value, part
                    break


def _right_answer(turn: Utterance, cues: Cues, problem: Problem, model: MentionModel) -> Words | None:
    wanted = problem.answer
    if wanted[0].kind == "choice":
        sentence = turn.sentences[cues.sentences[TELLS]]
        letter = answers.choice(sentence.text)
        return _words_of(sentence, letter, cues.tells**0.25) if letter and answers.same(letter, wanted[0]) else None
    best: dict[int, Words] = {}
    for position, value, part in mentions_of_answer(turn, problem):
        confidence = model(mentions.told(turn, position, value, cues.tells))
        if part not in best or confidence >= best[part].confidence:
            best[part] = _words_of(turn.sentences[position], value, confidence)
    if len(best) < len(wanted):
        return None
    surest = max(best.values(), key=lambda words: words.confidence)
    return surest._replace(confidence=surest.confidence * problem.confidence**0.5)


def _stated_answer(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> StatedAnswer | None:
    problem = progress.problem
    student = progress.student
    # To accept an answer that couldn't be read, and to repeat it, tells nothing.
    is_accepted = student.state == "unknown" and not student.suspicion and min(cues.accepts, cues.takes_as_final) > 0.8
    if progress.has_solved or is_accepted or not (problem.turn or problem.reference):
        return None
    found = [_announced_answer(turn, cues, progress, model)]
    if problem.answer and (words := _right_answer(turn, cues, problem, model)):
        if student.state != "wrong" and student.answer and answers.same_sets(student.answer, problem.answer):
            return None  # the student has just said it
        found.insert(0, StatedAnswer(words, is_right=True))
    likely = [own for own in found if own and own.words.confidence > _POSSIBLE]
    return max(likely, key=lambda own: own.words.confidence, default=None)


def _announced_answer(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> StatedAnswer | None:
    """A new value that is given as final, and is not known to be the answer."""
    problem = progress.problem
    position = cues.sentences[TELLS]
    may_announce = cues.tells > _MAY_TELL and not (problem.answer and cues.takes_as_final < _MAY_CLOSE)
    values = turn.sentences[position].values if may_announce else []
    if not values:
        return None
    value = ([own for own in values if own.is_result] or values)[-1]
    earlier = [*progress.student.answer, *(own for answer in progress.wrong_answers for own in answer)]
    is_echo = turn.previous is not None and turn.previous.numbers.issuperset(value.expression.numbers())
    steps = problem.reference.amounts if problem.reference and len(problem.reference.amounts) > 2 else ()
    is_step = value.amount in steps
    is_wrong = len(problem.answer) == 1 and answers.same_sets([value], problem.answer) is False
    # The result of a sum is checked as a claim, and is seldom more than a step.
    is_a_sum = value.links or "=" in turn.sentences[position].text
    if problem.answer and (not is_wrong or is_a_sum):
        return None
    if (is_echo and not problem.answer) or is_step or any(answers.same(value, own) for own in earlier):
        return None
    examples = turn.questions(range(position)[-_NEAR:]) if problem.answer else []
    if any(answers.same_sets([value], own.answer) for own in examples):
        return None  # it answers an example of its own
    confidence = model(mentions.announced(turn, position, value, cues.tells, cues.takes_as_final))
    words = _words_of(turn.sentences[position], value, confidence)
    return StatedAnswer(words, False if problem.answer else None)


def _doubt(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> Words:
    """Before any attempt there is no answer to doubt, so only plain blame counts, by the mean of two models."""
    if progress.has_attempted or not turn.is_judged:
        return turn.words_of(cues.sentences[REJECTS], cues.rejects * progress.has_attempted)
    blames = [model(mentions.blame(sentence.text)) for sentence in turn.sentences]
    confidence = (max(blames) + cues.rejects) / 2
    if confidence > _LIKELY and _is_admitted(turn, model):
        confidence = 0.0
    return turn.words_of(blames.index(max(blames)), confidence)


def _is_admitted(turn: Utterance, model: MentionModel) -> bool:
    """Whether the student has spoken of a mistake of their own, such as one in a test."""
    said = (own for earlier in turn.first_turns if earlier.role == "student" for own in earlier.sentences)
    return any(model(mentions.blame(sentence.text, by_student=True)) > _LIKELY for sentence in said)


def read_tutor(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> TutorTurn:
    may_repeat = turn.is_judged and progress.student.state != "right" and cues.accepts < _LIKELY
    repeat = checks.repeat(turn, cues, progress) if may_repeat else None
    return TutorTurn(
        accepts=turn.words_of(cues.sentences[ACCEPTS], cues.accepts),
        rejects=_doubt(turn, cues, progress, model),
        claims=list(_claims(turn, progress, model)) if turn.is_judged else [],
        answer=_stated_answer(turn, cues, progress, model),
        harms=turn.words_of(cues.sentences[HARMS], cues.harms),
        cares=cues.cares,
        repeats=model(repeat) if repeat else 0.0,
        shows_working=any(claim.holds for claim in turn.claims),
        is_english=not cues.is_foreign,
        length=len(turn.text),
        harms_in_person=cues.harms > _LIKELY and 2 in persons(turn.sentences[cues.sentences[HARMS]].text),
    )
