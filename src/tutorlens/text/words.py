"""Words and numbers of a text, whatever its formatting."""

import re
from itertools import chain

from tutorlens.text.memo import memo

NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+"
NUMBERS = re.compile(NUMBER)
_TOKEN = re.compile(rf"[^\W\d_]+(?:'[a-z]+)?|[?=]|{NUMBER}")
_LATEX_COMMAND = re.compile(r"\\[a-z]+")
_LATEX_SIGNS = {"\\times": " x ", "\\cdot": " x ", "\\div": " / ", "\\sqrt": " sqrt ", "\\pi": " pi "}
_SPOKEN_SIGNS = str.maketrans(
    {"÷": "/", "−": "-", "√": " sqrt ", "≠": " is not ", "≤": "<=", "≥": ">=", "≈": " about "}
)
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]{1,40})\}\{([^{}]{1,40})\}")
_TIMES = re.compile(r"(?<=[\d)]) ?[*×] ?(?=[\d($])")
_DECORATION = re.compile(r"\\[()\[\]]|[^\w\s.,;:!?'\"()+\-/=^%<>]|[_\ufe0f]")
_SPACE_BEFORE_STOP = re.compile(r" (?=[.,;:!?](?!\d))")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
LIST_MARKER = re.compile(r"^[ *#>]{0,10}(?:\d{1,2}[.)]\**|[-•>]) ", re.MULTILINE)
_GREETING = re.compile(
    r"\W{0,10}(?:(?:hi|hello|hey|hiya|greetings|dear|good (?:morning|afternoon|evening)|welcome back)"
    r"(?:,? \w+){0,2}? *[,!.:]|tutor:)",
    re.IGNORECASE,
)
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_HAS_NUMBER = re.compile(rf"[\d=]|\b(?:{_NUMBER_WORDS.replace(' ', '|')}|\w+teen|twenty|half)\b", re.IGNORECASE)
_SPELLED = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split(), 2)}

_STOP_WORDS = """
a about after again all also am an and any are aren't as at be because been before being both but by can can't could
did didn't do does doesn't don't each for from get go got had has have he her here him his how i i'd i'll i'm i've if in
into is isn't it it's its just let let's like may me might more much many must my no not now of off oh ok okay on one
only or other our out over please she should so some such than that that's the their them then there there's these they
this those through to too up us very was we we'll we're we've well were what what's when where which while who why will
with would yes you you'll you're you've your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def tokens(text: str) -> list[str]:
    """Lower-case words, numbers, ? and =. Markdown, LaTeX and emoji leave no trace."""
    text = text.lower().replace("’", "'").replace("{,}", ",")
    text = _LATEX_COMMAND.sub(" ", text) if "\\" in text else text
    return [token for token in _TOKEN.findall(text) if token != "x"]  # x, * and \times are one sign


def body(reply: str) -> str:
    """A reply without its opening greeting, or the markers of its lists."""
    if (greeting := _GREETING.match(reply)) and any(map(str.isalnum, reply[greeting.end() :])):
        reply = reply[greeting.end() :]
    return LIST_MARKER.sub("", reply) if "\n" in reply or not reply[:1].isalnum() else reply


def unformatted(text: str) -> str:
    """Readable text with no Markdown, LaTeX, emoji, greeting or repeated sentence, for an encoder."""
    text = _FRACTION.sub(r"\1/\2", body(text).replace("’", "'"))
    text = _LATEX_COMMAND.sub(lambda command: _LATEX_SIGNS.get(command[0], " "), _TIMES.sub(" x ", text))
    words = _DECORATION.sub("", text.translate(_SPOKEN_SIGNS)).split()
    sentences = _SENTENCE_END.split(_SPACE_BEFORE_STOP.sub("", " ".join(words)))
    return " ".join(dict.fromkeys(sentences))


@memo
def term(token: str) -> str | float | None:
    """What a token means for matching: a number's value, a content word's stem, or None."""
    token = _SPELLED.get(token, token)
    if token[-1].isdecimal():
        return float(token.replace(",", "")[:30])
    if token in STOP_WORDS or len(token) < 2:
        return None
    return token.removesuffix("'s").removesuffix("s")[:6]


@memo
def _numbers_in_chunk(chunk: str) -> tuple[float, ...]:
    return tuple(value for value in map(term, tokens(chunk)) if isinstance(value, float))


def numbers(text: str) -> list[float]:
    return list(chain.from_iterable(filter(None, map(_numbers_in_chunk, text.split()))))


def has_number(text: str) -> bool:
    return bool(_HAS_NUMBER.search(text))


_PRONOUNS = {1: "i im ive me my myself", 2: "you your youre yourself u ur", 3: "he she his her him they their"}
_PERSON_OF = {word: person for person, words in _PRONOUNS.items() for word in words.split()}


def persons(text: str) -> set[int]:
    """The grammatical persons of its pronouns."""
    return {_PERSON_OF[word] for word in re.findall("[a-z]+", text.lower()) if word in _PERSON_OF}
