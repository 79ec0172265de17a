"""Words and numbers of a text, whatever its formatting."""

import re
from functools import lru_cache

NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+"
NUMBERS = re.compile(NUMBER)
_TOKEN = re.compile(rf"[^\W\d_]+(?:'[a-z]+)?|[?=]|{NUMBER}")
_LATEX_COMMAND = re.compile(r"\\[a-z]+")
_LIST_NUMBER = re.compile(r"^[ *#>]*\d{1,2}[.)]\** ", re.MULTILINE)
_GREETING = re.compile(
    r"\W*(?:(?:hi|hello|hey|hiya|greetings|dear|good (?:morning|afternoon|evening)|welcome back)"
    r"(?:,? \w+){0,2}? *[,!.:]|tutor:)"
)
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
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
    text = text.lower()
    if not text.isascii():
        text = text.replace("’", "'").replace("\ufe0f\u20e3", ". ")
    if "\\" in text:
        text = _LATEX_COMMAND.sub(" ", text).replace("{,}", ",")
    found = _TOKEN.findall(text)
    return [token for token in found if token != "x"] if "x" in found else found  # x, * and \times are one sign


def reply_tokens(reply: str) -> list[str]:
    """As `tokens`, without an opening greeting or the numbers of a list."""
    text = reply.lower()
    if (greeting := _GREETING.match(text)) and any(map(str.isalnum, text[greeting.end() :])):
        text = text[greeting.end() :]
    return tokens(_LIST_NUMBER.sub("", text) if "\n" in text or text[:1] == "1" else text)


@lru_cache(maxsize=1 << 16)
def term(token: str) -> str | float | None:
    """What a token means for matching: a number's value, a content word's stem, or None."""
    token = _SPELLED.get(token, token)
    if token[-1].isdecimal():
        return float(token.replace(",", "")[:30])
    if token in STOP_WORDS or len(token) < 2:
        return None
    return token.removesuffix("'s").removesuffix("s")[:6]


def numbers(text: str) -> list[float]:
    return [value for value in map(term, tokens(text)) if isinstance(value, float)]
