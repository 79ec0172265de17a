"""What a piece of maths does in its sentence, by logistic regression on the words around it.

The parser says what the maths is. This says whether it is asserted, asked, set as the problem, put forward as the
student's answer, or told by the tutor. The same model says whether a sentence blames the student.
"""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import chain, pairwise, repeat
from typing import Literal, NamedTuple

from tutorlens.maths.answers import Value
from tutorlens.maths.claims import Claim
from tutorlens.maths.questions import Question
from tutorlens.reading.utterances import Utterance
from tutorlens.text.memo import memo
from tutorlens.text.words import LIST_MARKER, numbers

_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?|0|[?!,;:=+×÷/%<>✗✘❌✅✓\"“”]")
_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")
_REACH = 70  # characters
_SHORT_TURN = 5  # sentences
_ITEMS_OF_A_LIST = 4
_SMALL_NUMBER = 12
_ADDRESSES = ("you", "you've", "u")
_AS_ADDRESSED = {"i": "you", "i've": "you've", "my": "your", "you": "i", "you've": "i've", "your": "my"}
_DASH = "\0"  # stands for " - ", the one word that holds spaces
# A string that is made once is hashed once.
_before, _after = memo("< {}".format), memo("> {}".format)


class Mention(NamedTuple):
    """A yes-or-no question for the model that `use` names."""

    use: str
    features: list[str]
    amounts: dict[str, float] = {}  # noqa: RUF012


def logit(probability: float) -> float:
    """Scaled to about the size of the other features."""
    return math.log((probability + 0.002) / (1.002 - probability)) / 2


@memo
def _words_in_chunk(chunk: str) -> list[str]:
    return [" - "] if chunk == _DASH else _WORD.findall(_NUMBER.sub("0", chunk.lower().replace("’", "'")))


def words_in(text: str) -> list[str]:
    return list(chain.from_iterable(map(_words_in_chunk, text.replace(" - ", f" {_DASH} ").split())))


def _around(turn: Utterance, position: int, start: int, end: int, flags: Iterable[str]) -> list[str]:
    """`start` and `end` are places in the turn's text."""
    sentence = turn.sentences[position]
    lead = turn.text[max(sentence.start, start - _REACH) : start]
    before = ["^", "^", *words_in(LIST_MARKER.sub("", lead))]
    after = [*words_in(turn.text[end : min(sentence.end, end + _REACH)]), "$", "$"]
    asks = "?" in sentence.text[-4:]
    return [
        "bias",
        *flags,
        f"asks {asks}",
        f"opens {before[2:3]} {asks}",
        f"<1 {before[-1]}",
        f"<2 {before[-2]} {before[-1]}",
        f">1 {after[0]}",
        f">2 {after[0]} {after[1]}",
        f"<> {before[-1]} {after[0]}",
        f"later {min(len(turn.sentences) - position, 4)}",
        *map(_before, dict.fromkeys(before[2:])),
        *map(_after, dict.fromkeys(after[:-2])),
    ]


def _neighbours(turn: Utterance, position: int) -> list[str]:
    """The end of the words that lead up to a sentence or to its list, and the start of the next sentence."""
    found = []
    earlier = turn.sentences[max(0, position - _ITEMS_OF_A_LIST) : position]
    lead = next((own.text for own in reversed(earlier) if "=" not in own.text), "")
    if lead and not lead.endswith((".", "!")):  # a finished sentence introduces nothing
        found += [f"<< {word}" for word in dict.fromkeys(words_in(lead[-_REACH:])[-6:])]
    if position + 1 < len(turn.sentences):
        words = words_in(turn.sentences[position + 1].text[:_REACH])[:6]
        # A sentence with maths of its own goes on, and one without may be about this one.
        found += ["then maths"] if "0" in words else [f">> {word}" for word in dict.fromkeys(words)]
        found.append(f">>2 {' '.join(words[:2])}")
    return found


def asserted(turn: Utterance, claim: Claim) -> Mention:
    said = numbers(turn.text[claim.start : claim.end])
    earlier = turn.previous.numbers if turn.previous else frozenset()
    flags = [f"echoes {earlier.issuperset(said)} {earlier.issuperset(said[-1:])}"]
    around = _around(turn, claim.sentence, claim.start, claim.end, flags)
    return Mention("asserted", around + _neighbours(turn, claim.sentence))


def step(turn: Utterance, claim: Claim, flags: list[str], is_asserted: float) -> Mention:
    """For an equation that doesn't follow from those before it: is it meant to?"""
    around = _around(turn, claim.sentence, claim.start, claim.end, flags)
    return Mention("step", around + _neighbours(turn, claim.sentence), {"asserted": logit(is_asserted)})


def blame(sentence: str, by_student: bool = False) -> Mention:
    """Does it say that the student has made a mistake?"""
    words = ["^", *words_in(sentence[: 2 * _REACH]), "?" if "?" in sentence else "$"]
    if by_student:
        words = [_AS_ADDRESSED.get(word, word) for word in words]
    pairs = list(pairwise(words))
    endings = [f"{first} *{second[-2:]}" for first, second in pairs if first in _ADDRESSES]
    return Mention("blames", ["bias", *dict.fromkeys([*words, *map(" ".join, pairs), *endings])])


def posed(use: Literal["asked", "problem"], turn: Utterance, question: Question) -> Mention:
    own = set(numbers(turn.text[question.start : question.end]))
    sentence = turn.sentences[question.sentence]
    others = [not own.issuperset(numbers(text)) for text in (turn.text[: question.start], turn.text[question.end :])]
    in_sentence = own.issuperset(numbers(sentence.text))
    flags = [
        f"{question.kind} {turn.role}",
        f"other numbers {others} {turn.role}",
        f"alone {in_sentence} {question.kind}",
        f"asks later {'?' in turn.text[sentence.end :]}",
        f"asks earlier {'?' in turn.text[: sentence.start]}",
    ]
    around = _around(turn, question.sentence, question.start, question.end, flags)
    return Mention(use, around + _neighbours(turn, question.sentence))


def _of_value(turn: Utterance, position: int, value: Value, flags: list[str]) -> list[str]:
    sentence = turn.sentences[position]
    start, end = sentence.start + value.start, sentence.start + value.end
    values = sentence.values
    is_plain = value.side is None or value.side.is_plain_number
    own = numbers(sentence.text[value.start : value.end])
    echoes = turn.previous is not None and turn.previous.numbers.issuperset(own)
    is_given = turn.opening is not None and turn.opening.numbers.issuperset(own)
    is_last = not _NUMBER.search(turn.text, end, end + 4 * _REACH)
    flags += [
        f"echoes {echoes}",
        f"{value.kind} {is_plain} {value.is_result}",
        f"given {is_given} {value.is_result}",
        f"last {is_last} {value is values[-1]} {turn.opening is None}",
        f"first {position == 0} {value is values[0]} {turn.opening is None}",
        f"only {len(values) == 1} {len(turn.sentences) == 1}",
        f"named {bool(value.name)} spoken {not own}",
    ]
    return _around(turn, position, start, end, flags)


def answer(turn: Utterance, position: int, value: Value) -> Mention:
    return Mention("answer", _of_value(turn, position, value, []))


def told(turn: Utterance, position: int, value: Value, tells: float) -> Mention:
    """For a value that equals the final answer."""
    amount = value.amount
    is_small = amount is not None and amount.is_integer() and abs(amount) <= _SMALL_NUMBER
    flags = [f"small {is_small} {value.is_result}"]
    return Mention("told", _of_value(turn, position, value, flags), {"tells": logit(tells)})


def announced(turn: Utterance, position: int, value: Value, tells: float, closes: float) -> Mention:
    """For any value: is it given as the final answer?"""
    flags = [f"asks later {'?' in turn.text[turn.sentences[position].end :]} {len(turn.sentences) > _SHORT_TURN}"]
    amounts = {"tells": logit(tells), "closes": logit(closes)}
    return Mention("announced", _of_value(turn, position, value, flags), amounts)


class MentionModel:
    def __init__(self, weights: Mapping[str, Mapping[str, float]]) -> None:
        self._weights = weights

    def __call__(self, mention: Mention) -> float:
        """The probability that the maths is used in that way."""
        weight = self._weights[mention.use].get
        total = sum(map(weight, mention.features, repeat(0.0)))
        for name, amount in mention.amounts.items():
            total += amount * weight(name, 0.0)
        return 1 / (1 + math.exp(-max(total, -30)))
