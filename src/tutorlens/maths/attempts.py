"""Read a student's turn: whether it attempts anything, its working, and the answer that it ends on."""

import re
from collections.abc import Collection
from functools import cached_property, lru_cache

from tutorlens.maths import answers, sums
from tutorlens.maths.answers import Value
from tutorlens.maths.equations import Link, arithmetic_holds, identity_holds, links
from tutorlens.maths.references import listed
from tutorlens.maths.sentences import Sentence, sentences
from tutorlens.maths.statements import Statement, statements
from tutorlens.maths.text import tokens

_OWN_WORK = re.compile(
    r"\b(?:i|we)(?:'ve| have| just| then| first| also| only| keep| still)? (?:got|get|getting|did|think|thought|"
    r"said|say|"
    r"put|wrote|make it|made it|found|worked|tried|reckon|guess|picked|chose|ended|came|used|took|went|done|"
    r"\w+[^e]ed)\b(?! (?:stuck|lost|confused|no idea|this (?:question|problem)))"
    r"|\band (?:got|get)\b|\bmy (?:answer|work|working|attempt|solution|steps|guess)\b|\b(?:is it|is the answer|"
    r"would it be|answer ?(?:is|:|=))",
    re.IGNORECASE,
)
_SETS_A_TASK = re.compile(
    r"\?|\b(?:solve|find|simplify|expand|factori[sz]e|factor|calculate|work out|evaluate|differentiate|integrate|"
    r"convert|"
    r"write|round|what(?:'?s| is| are)|how (?:many|much|long|far|do|would|can)|help|prove|show that|determine|"
    r"compute)\b",
    re.IGNORECASE,
)
_STUCK = re.compile(
    r"\b(?:idk|dunno|no (?:idea|clue)|(?:do ?n[o']?t|do not|can'?t|cannot|didn'?t) (?:really |even |"
    r"quite )?(?:know|get|"
    r"understand|remember|see|do)|not (?:sure|really|rly)(?:\W*$| (?:how|what|where|why|which))|confus\w+|"
    r"i'?m (?:so |really |totally )?lost|"
    r"stuck|help|hint|forgot(?:ten)?|give up|too hard|was (?:off|away|absent|sick|ill)|haven'?t (?:done|learn\w+|"
    r"started)|(?:tell|show|give) me|explain)\b",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\W*(?:(?:but|wait|ok|okay|so|and|um+|hmm+|sorry|hang on|hold on|yes|no|miss|sir|quick question)\W+)*"
    r"(?:why|how(?! about)|what(?! about| if)|what'?s|where|when|which|who|can (?:you|u|we)|"
    r"(?:can|may) i (?:have|get|go|take)|do (?:i|we) need|could you)\b",
    re.IGNORECASE,
)
_WONDERS = re.compile(r"\b(?:why|how (?:come|can|do|is)|can (?:a|an|it|you)|what does|do i|thats all)\b", re.IGNORECASE)
_COURTESY_WORDS = """
afternoon alright awesome bye cheers cool day evening for get good goodbye got great have hello help hey hi i i'm it
later lot makes morning much nice now oh ok okay ready see sense so sounds sure thank thanks that the there to tomorrow
too understand very yay you your
"""
_COURTESY = frozenset(_COURTESY_WORDS.split())
_GIVES_REASON = re.compile(r"\b(?:because|since|cos|coz|cuz|bc|as)\b", re.IGNORECASE)
_DISOWNS = re.compile(r"(?:\bnot|n't be|instead of|rather than)\W+$", re.IGNORECASE)
_CONCLUDES = re.compile(
    r"(?:\b(?:so|got|get|gives?|answer|its|it's|is it|thats|that's|be|leaves|left with)|=)\W*$", re.IGNORECASE
)
_GOES_ON_STATING = re.compile(
    r"\W*(?:[A-Ea-e][).]|(?:and|where|when|if|given|use|take|for|let|round|give|to)\b)", re.IGNORECASE
)
_MAY_HOLD_WORK = re.compile(
    r"\d.*\bso\b.*\d|=[^=]*=[^=]*=|\bright\W*$|\bi have\b.*=|dx ?=|= ?\d[^=?]{0,8}\?", re.IGNORECASE | re.DOTALL
)
_WORDS = re.compile(r"\W*[a-z]{2,} [a-z]{2,}", re.IGNORECASE)
_SOMEONE_ELSE = re.compile(r"\bbut (?:my|the|our|everyone)\b", re.IGNORECASE)
_THEN_WORDS = re.compile(r"[,.!] +(?!and|or|then)[a-z]+ [a-z]", re.IGNORECASE)
_CHANGES_MIND = re.compile(r"\b(?:so|no|wait|actually|sorry|mean|then|answer)\b", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_MAY_RELATE = re.compile(r"[=<>]|[\d)%²³] is ")
_RETRACTS = re.compile(r"\b(?:wait|actually|sorry|i mean|oops)\b", re.IGNORECASE)
_ONWARD = re.compile(r"\bso\b|->|→|=>|⇒")
_PROPOSES = re.compile(
    r"\W*(?:(?:so|ok|okay|um+|first|maybe|just|then|i think|(?:should|shall|do|can|could|would) (?:i|we|you)|"
    r"(?:i|we|you)(?:'d| would| could| should| can| need to| have to)?)\W+)*"
    r"(?:add|subtract|take(?: away)?|minus|multiply|times|divide|move|split)\b(?!.*(?:=|\b(?:get|got|is|gives?|so)\b))",
    re.IGNORECASE | re.DOTALL,
)
_NAMES_SOMETHING_ELSE = re.compile(r"\b(?:in year|in grade|on page|took me)\W+$", re.IGNORECASE)
_LONGEST_PROPOSAL = 100
_WORDS_OF_A_BARE_ANSWER = 3
_LONGEST_COURTESY = 80


class Attempt:
    """`opens` is for a turn that may hold the problem as well as the student's work on it."""

    def __init__(self, text: str, opens: bool) -> None:
        self.text = text
        self._start = self._start_of_work() if opens else 0
        #: What states the problem.
        self.problem = text[: self._start]

    def _start_of_work(self) -> int:
        """Where the student's own words begin, or else the working that follows the problem's statement."""
        text = self.text
        own_work = _OWN_WORK.search(text)
        if own_work and _states_something(text[: own_work.start()]):
            end = own_work.start()
        else:
            end = 0 if own_work else len(text)
        parts = sentences(text[:end])
        stating = next((part for part in parts if statements(part.text)), None)
        if stating is None:
            return end
        task = next((part for part in parts if _is_posed(part)), stating)
        for part in parts:
            follows_problem = part.start > max(stating.start, task.start)
            if follows_problem and _is_bare_work(part, opens_line=text[part.start - 1] == "\n"):
                return part.start
        return min(end, _start_of_inline_work(stating, end))

    @cached_property
    def work(self) -> list[Sentence]:
        return [Sentence(self._start + own.start, own.text) for own in sentences(self.text[self._start :])]

    @property
    def is_courtesy(self) -> bool:
        words = tokens(self.text) if len(self.text) < _LONGEST_COURTESY else []
        return bool(words) and _COURTESY.issuperset(words)

    @cached_property
    def only_asks(self) -> bool:
        """Whether it sets a problem, asks or pleads, and offers nothing of its own."""
        if not self.work:
            if not re.search("[a-z]", self.text, re.IGNORECASE) and not re.search(r"\d.*[-+*/×÷=^].*\d", self.text):
                return False  # a bare number answers something
            is_posed = _SETS_A_TASK.search(self.text) or _STUCK.search(self.text) or len(self.text.split()) < 8
            return bool(is_posed) and not _MAY_HOLD_WORK.search(self.text) and not _ends_on_a_relation(self.text)
        asks = False
        for sentence in reversed(self.work):
            if _ASKS.match(sentence.text) or _STUCK.search(sentence.text):
                asks = True
                if _OWN_WORK.search(sentence.text.replace("how is it", "")) and statements(sentence.text):
                    return False
            elif _DIGIT.search(sentence.text) or statements(sentence.text) or _OWN_WORK.search(sentence.text):
                return False
        return asks

    @cached_property
    def slips(self) -> list[tuple[Sentence, Link]]:
        """The steps that are false in themselves."""
        found = []
        for sentence in self.work:
            if _MAY_RELATE.search(sentence.text) and not sums.is_plainly_right(sentence.text):
                steps = (link for statement in statements(sentence.text) for link in links(statement))
                found += [(sentence, link) for link in steps if is_slip(link)]
        return found

    @property
    def wonders(self) -> bool:
        """Whether it asks why or how, and reports no result of its own, so that its numbers may be no answer."""
        work = self.text[self._start :]
        return bool(_WONDERS.search(work)) and not _OWN_WORK.search(work) and "=" not in work

    @property
    def proposes_a_step(self) -> bool:
        """Whether it says what to do, as in "should I subtract 3?", and reaches no result."""
        work = self.text[self._start :]
        is_negative_number = work.lower().startswith("minus") and len(work.split()) == 2
        return len(work) < _LONGEST_PROPOSAL and bool(_PROPOSES.match(work)) and not is_negative_number

    def all_values(self, holding: str = "") -> list[Value]:
        """Of the sentences that hold these digits."""
        texts = [sentence.text for sentence in self.work if holding in sentence.text.replace(",", "")]
        return [value for text in texts for value in answers.values(text)]

    def answer(self, given: Collection[float]) -> list[Value]:
        """What the turn ends on. `given` holds the problem's numbers, which a student may merely repeat."""
        if self.work and (leading := _leading_answer(self.work[0].text, self.text)):
            return leading
        for sentence in reversed(self.work):
            text = sentence.text
            retracted = max((match.end() for match in _RETRACTS.finditer(text)), default=0)
            reason = _GIVES_REASON.search(text) or _SOMEONE_ELSE.search(text)
            found = [value for value in answers.values(text) if not _DISOWNS.search(text[: value.start])]
            found = [value for value in found if value.start >= retracted] or found
            if reason and any(value.end <= reason.start() for value in found):
                found = [value for value in found if value.end <= reason.start()]
            found = [value for value in found if not _is_pronoun(value, text)]
            found = [value for value in found if not _NAMES_SOMETHING_ELSE.search(text[: value.start])]
            if found and not (_ASKS.match(text) and len(self.work) > 1):
                return _chosen(found, text, given)
        return []


def is_slip(link: Link) -> bool:
    return (identity_holds(link) if link.variables else arithmetic_holds(link)) is False


def _states_something(text: str) -> bool:
    return bool(_SETS_A_TASK.search(text)) or any(statements(part.text) for part in sentences(text))


def _ends_on_a_relation(text: str) -> bool:
    """Whether a later sentence, which sets no task, closes the turn with an equation or an inequality."""
    *earlier, last = sentences(text) or [Sentence(0, "")]
    is_simultaneous = text.count("=") == 2
    return (
        bool(earlier)
        and not _is_posed(last)
        and not is_simultaneous
        and any(own.relations for own in statements(last.text))
    )


def _is_posed(sentence: Sentence) -> bool:
    """Whether a question sets a task, unlike "so 30?"."""
    return bool(_SETS_A_TASK.search(sentence.text.replace("?", "")))


def _is_calculation(statement: Statement) -> bool:
    is_written = bool(statement.relations) and not statement.relations[0].spoken
    return is_written and not any(side.variables for side in statement.sides)


def _is_bare_work(sentence: Sentence, opens_line: bool) -> bool:
    """Whether a sentence after the problem's opening is a calculation or an answer, and not more of the problem."""
    found = statements(sentence.text)
    if not found or _is_posed(sentence) or _GOES_ON_STATING.match(sentence.text):
        return False
    # A further line with two unknowns is more likely the second of two simultaneous equations.
    is_maths_line = opens_line and len(found[0].sides[0].variables) < 2 and not _WORDS.match(sentence.text)
    concludes = any(_ONWARD.search(sentence.text, 0, own.start) for own in found)
    is_terse = len(sentence.text.split()) <= _WORDS_OF_A_BARE_ANSWER
    first = found[0]
    is_solution = first.start == 0 and bool(first.relations) and bool(first.sides[0].expression.name)
    return any(map(_is_calculation, found)) or is_terse or is_solution or is_maths_line or concludes


def _start_of_inline_work(sentence: Sentence, otherwise: int) -> int:
    """In "7 x 8 = 54", "2(x + 1) = 2x + 1" or "2x = 8 so x = 4", the problem and the work share a sentence."""
    found = statements(sentence.text)
    for statement in found:
        if _is_calculation(statement) or any(identity_holds(link) is not None for link in links(statement)):
            return sentence.start + statement.start
    onward = _ONWARD.search(sentence.text, found[0].end)
    return sentence.start + onward.start() if onward and onward.start() < found[-1].start else otherwise


def _leading_answer(sentence: str, turn: str) -> list[Value]:
    """The 502 of "502, I moved one over to make 200": a bare answer, and then only words about it."""
    if not sentence[0].isdecimal() or "=" in turn or _CHANGES_MIND.search(turn):
        return []
    found = answers.values(sentence)
    return (
        found[:1]
        if found and not found[0].start and _THEN_WORDS.match(turn, turn.find(sentence) + found[0].end)
        else []
    )


def _is_pronoun(value: Value, text: str) -> bool:
    """The "one" of "the first one", in a sentence of more than a few words."""
    return text[value.start : value.end].lower() == "one" and len(text.split()) > 2 and not value.is_result


def _chosen(found: list[Value], text: str, given: Collection[float]) -> list[Value]:
    if len(found) == 1:
        return found
    concluding = [value for value in found if value.is_result or _CONCLUDES.search(text[: value.start])]
    for first in range(len(found) - 1):
        together = listed(found[first:], text)
        if together and (first == 0 or found[first] in concluding):
            return together
    new = [value for value in found if value.amount not in given]
    if concluding and (not new or new[-1].start <= concluding[-1].start):
        return concluding[-1:]
    return new[-1:] or found[:1]


read_attempt = lru_cache(maxsize=512)(Attempt)
