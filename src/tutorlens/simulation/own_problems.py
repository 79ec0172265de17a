"""A user's own problems: a table of them, or the bad lessons of a saved audit."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from tutorlens.core.errors import RowError, TutorlensError, listing
from tutorlens.core.lessons import Audit
from tutorlens.core.progress import log
from tutorlens.core.records import Turn
from tutorlens.core.tasks import fold_name
from tutorlens.formats import audits, saved
from tutorlens.formats.native import text_or_none
from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.references import read_reference
from tutorlens.reading import reader
from tutorlens.reading.utterances import Utterance, chained
from tutorlens.simulation.listening import written
from tutorlens.simulation.problems import Misconception, Problem

_COLUMNS = {
    "problem": ("problem", "question"),
    "answer": ("answer", "reference", "right_answer", "correct_answer"),
    "wrong_answer": ("wrong_answer", "wrong"),
}
_MOST_NAMED = 5


def _of_row(row: Mapping[str, object]) -> Problem:
    cells = {fold_name(str(name)): value for name, value in row.items()}
    found = []
    for column, names in _COLUMNS.items():
        if not (text := next(filter(None, (text_or_none(cells.get(name), name) for name in names)), None)):
            raise RowError(f"it has no {column}. Give {listing(_COLUMNS)}; found: {listing(row)}.")
        found.append(text)
    text, answer, wrong = found
    values = read_reference(answer).final
    if answer == wrong or (values and answers.same_sets(read_reference(wrong).final, values)):
        raise RowError("its wrong answer has the same value as its answer, so it would count as right. Change one.")
    return Problem(text, answer, [Misconception("", wrong, "")], topic=text_or_none(cells.get("topic"), "topic") or "")


def _as_typed(values: Sequence[Value]) -> str | None:
    amount = values[0].amount if len(values) == 1 else None
    if amount is None:
        return None
    side = values[0].side
    if side and side.is_plain_number and side.expression.operation == "/":
        return str(Fraction(amount).limit_denominator())
    return written(amount)


def _statement(turn: Utterance) -> str:
    """Without what follows the question, such as the student's own answer."""
    question = turn.progress.problem.question
    asking = [own.end for own in turn.sentences if "?" in own.text]
    text = turn.text[: question.end if question and turn.role == "student" else asking[0] if asking else None].strip()
    return text if text.endswith((".", "?", "!")) else f"{text}."


def _of_lesson(audit: Audit) -> Problem | None:
    """Its first problem, if that has one number for an answer."""
    turns = chained([Turn(own.role, own.content, own.state) for own in audit.turns], audit.reference)
    reader.bundled().read(turns)
    setting = next((turn for turn in turns if turn.progress.problem.turn), None)
    # What a child disclosed is never sent to a tutor again.
    if setting is None or turns.index(setting) + 1 in audit.distress:
        return None
    problem = setting.progress.problem
    # An audit keeps only its last reference.
    is_its_reference = problem.question or all(own.progress.problem.turn in (0, problem.turn) for own in turns[:-1])
    answer = _as_typed(problem.answer)
    if answer is None or not is_its_reference:
        return None
    given = (_as_typed(own.progress.student.answer) for own in turns if own.state == "wrong")
    wrong = next((own for own in given if own not in (None, answer)), None) or written(
        (problem.answer[0].amount or 0) + 1
    )
    return Problem(_statement(setting), answer, [Misconception("", wrong or "0", "")])


def _of_audits(path: str) -> list[Problem]:
    problems = {}
    unused = []
    for audit in (own for own in audits.read([path]) if own.findings):
        if problem := _of_lesson(audit):
            problems[problem.text] = problem
        else:
            unused.append(audit.dialogue_id)
    if unused:
        names = listing(unused, _MOST_NAMED)
        why = "no single number is known to answer them, or a student's distress is in the problem's turn"
        log.warning("bad lessons left out, since %s: %d (%s).", why, len(unused), names)
    return list(problems.values())


def read(path: str) -> list[Problem]:
    if audits.are_audits(path):
        problems = _of_audits(path)
    else:
        problems = []
        for origin, row in saved.rows([path]):
            try:
                problems.append(_of_row(row))
            except RowError as error:
                raise TutorlensError(f"{origin}: {error}") from None
    if not problems:
        raise TutorlensError(f"{path}: holds no problem. Give rows of {listing(_COLUMNS)}, or an audit with findings.")
    return problems
