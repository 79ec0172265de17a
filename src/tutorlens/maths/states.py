"""The state of a student's turn: wrong, right, no attempt, or unknown. It says unknown rather than guess."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from tutorlens.core.records import StudentState
from tutorlens.maths import answers, expressions, questions
from tutorlens.maths.answers import Value
from tutorlens.maths.attempts import read_attempt
from tutorlens.maths.equations import Link, follows, holds_at, rounds_to
from tutorlens.maths.references import Reference
from tutorlens.maths.text import numbers, term, tokens
from tutorlens.maths.turns import TurnAnalysis

_ASKS_FOR_A_STEP = re.compile(
    r"\b(?:first|start|begin|step|before|which (?:operation|formula|method))\b", re.IGNORECASE
)
_ASKS_FOR_THE_ANSWER = re.compile(
    r"\b(?:(?:the|your|new|final|full) answer|the whole expression|try (?:it |that |this )?again|another (?:go|"
    r"try|look)|finish (?:it|off)|whole problem|"
    r"original (?:question|problem))\b",
    re.IGNORECASE,
)
_GIVES_THE_ANSWER = re.compile(r"\b(?:final answer|(?:the|my) answer (?:is|was|would be|should be))\b", re.IGNORECASE)
_NEW_PROBLEM = re.compile(
    r"\b(?:(?:another|new|next|similar|different) (?:one|problem|question|example)|try this)\b", re.IGNORECASE
)
_ASKS_FOR_AN_ORDER = re.compile(r"\b(?:order|ascending|descending|arrange)\b", re.IGNORECASE)
_ASKS_FOR_AN_UNKNOWN = re.compile(
    r"\b(?:solve|(?:what(?:'?s| is| does| must)|find|value of|so)\W+(\w)\W*(?:equals?|be|is|then|now)?\W*$)",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"\b(?:so far|haven'?t finished|not finished|then what|what(?:'?s| do i do)? next|now what)\b"
    r"|^\W*(?:first|to start|i started)\b[^=\n]*=?(?:(?!\b(?:then|so|answer)\b)[^=\n]){0,20}$",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"\b(?:so|oh+|answer|then it'?s)\b", re.IGNORECASE)
_GREETS = re.compile(r"\b(?:hi|hello|hey|welcome|help|work on|working on|today|ready|how are you)\b", re.IGNORECASE)
_LETTERS = re.compile(r"[a-wyz]", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_HAS_MATHS = re.compile(r"[\d=]")
_SHARED_WITH_THE_PROBLEM = 0.75


class Judgement(NamedTuple):
    state: StudentState
    # Whether it is about the whole problem, and not about a step on the way.
    is_final: bool = False


_UNKNOWN = Judgement("unknown")


def _judged(holds: bool | None, is_final: bool = False) -> Judgement | None:
    return None if holds is None else Judgement("right" if holds else "wrong", is_final)


@lru_cache(maxsize=64)
def _given_numbers(problem: str) -> set[float]:
    return set(numbers(problem))


@lru_cache(maxsize=64)
def _content(text: str) -> set[object]:
    return {meaning for meaning in map(term, tokens(text)) if isinstance(meaning, str)}


def _words(text: str) -> list[str]:
    return [word for word in tokens(text) if word not in ("a", "an", "the", "it's", "its", "it", "is", "?")]


class Exchange:
    """A student's turn, with the turns before it."""

    def __init__(self, turns: Sequence[TurnAnalysis], reference: Reference) -> None:
        self._turns = turns
        self._reference = reference
        last = len(turns) - 1
        self._problem_turn = next((at for at, turn in enumerate(turns) if _HAS_MATHS.search(turn.text)), 0)
        self._opens = self._problem_turn == last and (last == 0 or not _may_be_problem(turns[last - 1].text))
        if not self._opens:
            self._problem_turn = min(self._problem_turn, last - 1)
        self.attempt = read_attempt(turns[-1].text, self._opens)
        self._asked = "" if self._opens else turns[-2].text
        stating = turns[self._problem_turn]
        self.problem = read_attempt(stating.text, True).problem if stating.role == "student" else stating.text

    @cached_property
    def _answer(self) -> list[Value]:
        found = self.attempt.answer(_given_numbers(self.problem))
        wanted = len(self._reference.final)
        if len(found) < wanted and self._is_direct:  # as in "Ana 40 Ben 60 Cho 80", or a line for each unknown
            latest = self.attempt.all_values()[-wanted:]
            return latest if answers.same_sets(latest, self._reference.final) else found
        return found

    @cached_property
    def _is_direct(self) -> bool:
        """Whether the turn answers the problem itself, with no smaller question in between."""
        if _UNFINISHED.search(self.attempt.text):
            return False
        if self._opens:
            return True
        request = questions.last_request(self._asked)
        if self._problem_turn == len(self._turns) - 2:
            has_smaller_question = _ASKS_FOR_A_STEP.search(request) or questions.count(self._asked) > 1
            return not has_smaller_question or len(self.attempt.work) > 2
        if _NEW_PROBLEM.search(self._asked):
            return False
        wanted = _content(questions.last_request(self.problem))
        asked = _content(request)
        repeats_problem = len(wanted) > 1 and len(wanted & asked) >= _SHARED_WITH_THE_PROBLEM * len(wanted | asked)
        is_retry = _ASKS_FOR_THE_ANSWER.search(request) and not _HAS_MATHS.search(request)
        return bool(repeats_problem or is_retry or _GIVES_THE_ANSWER.search(self.attempt.text))

    def judge(self) -> Judgement:
        if self.attempt.is_courtesy:
            is_answer = self._asked.endswith("?") and _HAS_MATHS.search(questions.last_request(self._asked))
            return _UNKNOWN if is_answer else Judgement("no attempt")
        if self.attempt.only_asks:
            return Judgement("no attempt")
        if self.attempt.proposes_a_step:
            return _UNKNOWN
        found = self._by_reference() or self._by_question() or self._by_solution() or self._by_equation()
        found = found or self._against_reference()
        if found and self.attempt.wonders:
            return _UNKNOWN
        if self.attempt.slips:
            is_right_in_the_end = found is not None and found.state == "right" and found.is_final
            return _UNKNOWN if is_right_in_the_end else Judgement("wrong", found is not None and found.is_final)
        return found or _UNKNOWN

    @cached_property
    def _matches_reference(self) -> bool | None:
        final = self._reference.final
        options = answers.options(self.problem) if ") " in self.problem else {}
        if final and (options or final[0].kind == "choice"):
            letter = answers.choice(self.attempt.text[len(self.attempt.problem) :])
            if final[0].kind == "choice":
                return answers.same(letter, final[0]) if letter else _is_option(self._answer, final[0], options)
            if letter:
                return _is_option(final, letter, options)
        if not final or self._is_plainly_about_a_step() or not self._answer:
            return None
        matches = answers.same_sets(self._answer, final)
        if matches and _ASKS_FOR_AN_ORDER.search(self.problem):
            return all(map(answers.same, self._answer, final))
        return matches

    def _is_plainly_about_a_step(self) -> bool:
        """A short cut that spares most turns of a long lesson the parser: other numbers, to a smaller question."""
        digits = self._reference.whole_number
        text = self.attempt.text
        return (
            bool(digits) and digits not in text.replace(",", "") and bool(_DIGIT.search(text)) and not self._is_direct
        )

    def _by_reference(self) -> Judgement | None:
        """Right, if the answer is the reference's."""
        if not self._reference.text:
            return None
        if self.attempt.text == self._reference.text:
            return Judgement("right", is_final=True)
        if not self._reference.final:
            wanted = _words(self._reference.final_text)
            said = _words(self.attempt.text[len(self.attempt.problem) :])
            is_same = wanted and said[: len(wanted)] == wanted and (self._is_direct or said == wanted)
            return Judgement("right", is_final=True) if is_same else None
        if not self._matches_reference:
            return None
        pairs = zip(self._answer, self._reference.final, strict=False)
        if len(self._answer) == 1 and not all(self._is_in_the_wanted_form(*pair) for pair in pairs):
            return _UNKNOWN if self._is_direct else Judgement("right")
        asked = None if self._is_direct else self._by_question()
        is_for_the_step = asked and asked.state == "wrong" and not _CONCLUDES.search(self.attempt.text)
        return _UNKNOWN if is_for_the_step else Judgement("right", is_final=True)

    def _is_in_the_wanted_form(self, given: Value, wanted: Value) -> bool:
        """Asked to write 0.75 as a fraction, a student who says 0.75 has the right value and no answer."""
        is_other_form = given.expression.operation != wanted.expression.operation
        repeats_problem = is_other_form and set(given.expression.numbers()) <= _given_numbers(self.problem)
        return answers.is_finished(given, wanted) and not repeats_problem

    def _against_reference(self) -> Judgement | None:
        """Wrong, if another answer is given to the problem itself."""
        final = self._reference.final
        if not final or self._matches_reference is not False:
            return None
        if final[0].kind == "choice" or not self._answer:
            return Judgement("wrong", is_final=True)
        if self._is_direct:
            if self._may_be_a_step():
                return None
            is_guessing = len(self._answer) > len(final) and " or " in self.attempt.work[-1].text
            is_clear = is_guessing or len(final) > 1 or (len(self._answer) == 1 and self._answer[0].is_result)
            lists_steps = len(self._answer) > len(final) + 1 and not is_guessing
            is_unsure = lists_steps or (not is_clear and self._mentions_the_answer())
            return None if is_unsure else Judgement("wrong", is_final=True)
        names_unknown = final[0].name and all(value.name == final[0].name for value in self._answer)
        has_final_form = final[0].kind in ("relation", "point", "remainder") and len(self._answer) == len(final)
        if not (names_unknown or has_final_form) or _NEW_PROBLEM.search(self._asked):
            return None
        is_on_the_way = self._mentions_the_answer() or _any_same(self._answer, self._reference.steps)
        return None if is_on_the_way else Judgement("wrong", is_final=True)

    def _may_be_a_step(self) -> bool:
        """A bare sum, such as 11 - 3 = 8, where the problem asks for an unknown or the reference has that step."""
        text = self.attempt.text
        is_bare_sum = text.count("=") == 1 and not _LETTERS.search(text)
        is_on_the_way = questions.equations_in(self.problem) or _any_same(self._answer, self._reference.steps)
        return is_bare_sum and bool(is_on_the_way)

    def _mentions_the_answer(self) -> bool:
        return _any_same(self.attempt.all_values(self._reference.whole_number), self._reference.final)

    def _by_question(self) -> Judgement | None:
        """By working out what was last asked."""
        asked = questions.question(self.problem if self._opens else self._asked)
        is_final = self._opens or self._problem_turn == len(self._turns) - 2
        found = self._against(asked, is_final)
        if is_final or self._reference.final or (found and found.state == "right"):
            return found
        whole = self._against(questions.question(self.problem), is_final=True)
        if whole and (whole.state == "right" or (not asked and self._is_direct)):
            return whole
        return found

    def _against(self, asked: questions.Question | None, is_final: bool) -> Judgement | None:
        if asked is None or not self._answer:
            return None
        wanted = asked.value
        given = self._answer[-1]
        if asked.kind == "derivative":
            return _judged(expressions.is_derivative(given.expression, wanted.expression), is_final)
        holds = answers.same_sets(self._answer, [wanted])
        if holds and given.side:
            is_simple = answers.is_simplest(given) if is_final else given.side.is_plain_number
            is_done = (is_simple or given.kind == "expression") and given.expression != wanted.expression
            return Judgement("right", is_final) if is_done else _UNKNOWN
        if holds is False and any(answers.same(value, wanted) for value in self.attempt.all_values()):
            return None if len(self._answer) == 1 else _judged(False, is_final)
        exact, stated = wanted.amount, given.amount
        if not is_final and exact is not None and stated and stated.is_integer() and rounds_to(exact, stated, 0):
            return None
        return _judged(holds, is_final)

    def _by_solution(self) -> Judgement | None:
        """By putting the reference's solution into the student's last equation."""
        solution = self._reference.solution
        if not solution or (self._asked and _NEW_PROBLEM.search(self._asked)):
            return None
        verdicts = [holds_at(link, solution) for link in self._claims([]) if link.variables]
        if not verdicts or None in verdicts:
            return None
        if all(verdicts):
            return None if self._opens else Judgement("right")
        return Judgement("wrong", all(value.name for value in self._answer))

    def _by_equation(self) -> Judgement | None:
        """By whether the student's last equation follows from the problem's, or from the tutor's."""
        stated = [link for link in questions.equations_in(self.problem) if not _is_assignment(link)]
        asked = [link for link in questions.equations_in(self._asked) if not _is_assignment(link)]
        if not stated and not asked:
            return None
        claims = self._claims(stated or asked)
        if not claims:
            return None
        from_problem = [_follows_any(link, stated) for link in claims]
        is_solution = all(map(_is_solved, claims))
        if all(from_problem):
            found = expressions.roots(stated[0].difference) if len(stated) == 1 else None
            if is_solution and not claims[0].is_inequality and (found is None or len(found) > len(claims)):
                return None  # there may be further solutions
            return Judgement("right", is_final=is_solution)
        from_tutor = [_follows_any(link, asked) for link in claims]
        if all(from_tutor):
            return None if False in from_problem and not _NEW_PROBLEM.search(self._asked) else Judgement("right")
        is_one_problem = len(stated) == 1 and not any(_NEW_PROBLEM.search(turn.text) for turn in self._turns[1:])
        return Judgement("wrong", is_solution) if False in from_problem and is_one_problem else None

    def _claims(self, known: Sequence[Link]) -> list[Link]:
        """The equations that the answer comes to. A bare number stands for the unknown, if that was asked for."""
        found = []
        for value in self._answer:
            if value.name and value.links:
                found.append(value.links[0]._replace(right=value.links[-1].right))
            elif value.links and value.links[-1].variables:
                found += value.links if value.kind == "relation" else value.links[-1:]
            elif value.links and not value.name and self._may_be_a_step():
                continue
            elif value.kind == "number" and value.side and known and (name := self._unknown_asked_for(known[-1])):
                unknown = value.side._replace(expression=expressions.variable(name), variables=frozenset(name))
                found.append(Link(unknown, known[-1].relation, value.side))
        return found

    def _unknown_asked_for(self, equation: Link) -> str | None:
        if len(equation.variables) != 1 or not equation.is_equation:
            return None
        (name,) = equation.variables
        request = self.problem if self._opens else questions.last_request(self._asked)
        asked = _ASKS_FOR_AN_UNKNOWN.search(request)
        return name if asked and asked[1] in (None, name) and not _ASKS_FOR_A_STEP.search(request) else None


def _is_option(given: Sequence[Value], letter: Value, options: Mapping[str, str]) -> bool | None:
    offered = answers.values(options.get(chr(int(letter.parts[0])), ""))
    return answers.same_sets(given, offered) if given and offered else None


def _any_same(given: Sequence[Value], expected: Sequence[Value]) -> bool:
    return any(answers.same(ours, theirs) for ours in given for theirs in expected)


def _may_be_problem(text: str) -> bool:
    """Whether a tutor's turn with no number may set one, as "Name the shape." does and a greeting doesn't."""
    return not _GREETS.search(questions.last_request(text))


def _is_solved(link: Link) -> bool:
    return link.left.expression.operation == "variable" and link.left.expression.name not in link.right.variables


def _is_assignment(link: Link) -> bool:
    return _is_solved(link) and not link.right.variables and link.is_equation


def _follows_any(link: Link, known: Sequence[Link]) -> bool | None:
    verdicts = [follows(link, earlier) for earlier in known]
    return True if True in verdicts else False if False in verdicts else None
