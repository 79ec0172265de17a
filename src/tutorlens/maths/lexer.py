"""Cut a text into mathematical tokens, each with its place in the text as written: plain, Markdown or LaTeX."""

import re
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    NUMBER = auto()
    LETTER = auto()
    OPERATOR = auto()
    # Follows its operand: %, ², "squared".
    SUFFIX = auto()
    FUNCTION = auto()
    FRACTION = auto()
    OPEN = auto()
    CLOSE = auto()
    RELATION = auto()
    WORD = auto()
    # Punctuation that ends an expression.
    STOP = auto()
    # Mathematics that isn't read, so that nothing beside it can be trusted.
    UNREAD = auto()


class Token(NamedTuple):
    kind: Kind
    # One spelling for each meaning, in lower case.
    text: str
    start: int
    end: int
    value: float = 0.0
    # Whether it was written in words.
    spoken: bool = False


_MEANINGS = {
    (Kind.OPERATOR, "+"): "+|plus",
    (Kind.OPERATOR, "-"): "-|−|–|minus|negative|take away",
    (Kind.OPERATOR, "*"): r"*|×|·|⋅|✕|\times|\cdot|times|multiplied by",
    (Kind.OPERATOR, "/"): "/|⁄|out of",
    (Kind.OPERATOR, "÷"): r"÷|\div|divided by",
    (Kind.OPERATOR, "^"): "^|to the power of",
    (Kind.OPERATOR, "of"): "of",
    (Kind.OPERATOR, "lots of"): "lots of|groups of",
    (Kind.OPERATOR, "±"): r"±|\pm|+/-|+-|plus or minus",
    (Kind.SUFFIX, "%"): r"%|\%|percent|per cent",
    (Kind.SUFFIX, "2"): "²|squared",
    (Kind.SUFFIX, "3"): "³|cubed",
    (Kind.SUFFIX, "4"): "⁴",
    (Kind.SUFFIX, "°"): r"°|^\circ|^{\circ}",
    (Kind.FUNCTION, "sqrt"): r"√|sqrt|\sqrt|square root of|root",
    (Kind.FUNCTION, "half"): "half of",
    (Kind.FUNCTION, "double"): "double|twice",
    **{(Kind.FUNCTION, name): f"{name}|\\{name}" for name in ("sin", "cos", "tan", "ln", "log")},
    (Kind.FRACTION, "frac"): r"\frac|\dfrac|\tfrac",
    (Kind.LETTER, "π"): r"π|\pi|pi",
    (Kind.LETTER, "α"): r"α|\alpha",
    (Kind.LETTER, "β"): r"β|\beta",
    (Kind.LETTER, "θ"): r"θ|\theta|theta",
    (Kind.OPEN, "("): r"(|[|\left(|\left[",
    (Kind.OPEN, "{"): "{",
    (Kind.CLOSE, ")"): ")|]",
    (Kind.CLOSE, "}"): "}",
    (
        Kind.RELATION,
        "=",
    ): "=|equals|is equal to|is|makes|make|comes to|come to|is the same as|which is|, which is|would be|"
    "will be|is still|is just|is only|is exactly|is actually|leaves|to get",
    (
        Kind.RELATION,
        "becomes",
    ): "becomes|simplifies to|reduces to|expands to|gives|gives you|gives us|turns into|factors as|"
    "factors to|factors into|factorises to|factorises as",
    (Kind.RELATION, "≈"): r"≈|~|\approx",
    (Kind.RELATION, "≠"): r"≠|!=|\neq|\ne",
    (Kind.RELATION, "<"): r"<|\lt|is less than|is smaller than",
    (Kind.RELATION, ">"): r">|\gt|is greater than|is bigger than|is larger than|is more than",
    (Kind.RELATION, "≤"): r"≤|<=|\le|\leq",
    (Kind.RELATION, "≥"): r"≥|>=|\ge|\geq",
    (Kind.STOP, "→"): r"→|⇒|⟹|->|=>|\to|\rightarrow|\Rightarrow|\implies",
    (Kind.STOP, "\n"): r"\[|\]|$$|\\|\quad|\qquad",
    (Kind.UNREAD, "?"): "_|∫|∞|□|☐|…|...|∛",
}
_TOKEN_FOR = {spelling: token for token, spellings in _MEANINGS.items() for spelling in spellings.split("|")}
_TOKEN_FOR["|"] = (Kind.UNREAD, "?")
_GLYPHS = {"½": 1 / 2, "⅓": 1 / 3, "⅔": 2 / 3, "¼": 1 / 4, "¾": 3 / 4, "⅕": 1 / 5, "⅛": 1 / 8}
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
_COUNTS = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_COUNTS |= {word: 10 * value for value, word in enumerate(_TENS, 2)}
_ORDINALS = ("third", "quarter", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth")
_PARTS = {word: size for size, word in enumerate(_ORDINALS, 3)} | {"fourth": 4, "hundredth": 100}
_PARTS |= {f"{word}s": size for word, size in _PARTS.items()} | {"half": 2, "halves": 2}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 1_000_000}
_MEANINGFUL_WORDS = frozenset([*_TOKEN_FOR, *_COUNTS, *_PARTS, *_SCALES])

_SIGNS = sorted((own for own in _TOKEN_FOR if len(own) > 1 and not own[-1].isalpha()), key=len, reverse=True)
_PHRASES = sorted((own for own in _TOKEN_FOR if " " in own), key=len, reverse=True)
_TOKEN = re.compile(
    r"(?:[ \t&£€`]|\$(?!\$)|\*\*|\\[()$,;:! ]|\\(?:right|displaystyle)\b)*+"  # decoration
    rf"(?:(?P<word>(?=[a-z,]+ )(?:{'|'.join(_PHRASES)})\b|[a-z]+(?:['’][a-z]+)?)"
    r"|(?P<number>\d{1,3}(?:(?:,|\{,\})\d{3})+(?!\d)(?:\.\d+)?|(?<![(,\d])\d+,\d\d?(?![,.]?\d|\))|\d+(?:\.\d+)?"
    r"|(?<![\w.])\.\d+)"
    r"|(?P<wrapper>\\(?:text\w*|math\w+|boxed|underline)\s*\{)"
    rf"|(?P<sign>{'|'.join(map(re.escape, _SIGNS))}|\\[a-z]+|.)|$)",
    re.DOTALL | re.IGNORECASE | re.ASCII,
)
_ITALICS = re.compile(r"(?<![\w*)])([*_])([^\s*_][^*_\n=]{0,80}=[^*_\n]{0,80}[^\s*_])\1(?![\w*(])")
_DECIMAL_COMMA = re.compile(r"\d+,\d\d?")
_MOST_DIGITS = 24


def _number(written: str, start: int, end: int) -> Token:
    if len(written) > _MOST_DIGITS:
        return Token(Kind.UNREAD, "?", start, end)
    if "," in written:
        is_decimal = _DECIMAL_COMMA.fullmatch(written)
        written = written.replace(",", ".") if is_decimal else written.replace("{,}", "").replace(",", "")
    return Token(Kind.NUMBER, written, start, end, float(written))


def _word(word: str, start: int, end: int) -> Token:
    if word in _TOKEN_FOR:
        kind, meaning = _TOKEN_FOR[word]
        return Token(kind, meaning, start, end, spoken=True)
    if word in _COUNTS:
        return Token(Kind.NUMBER, str(_COUNTS[word]), start, end, float(_COUNTS[word]), spoken=True)
    return Token(Kind.LETTER if len(word) == 1 else Kind.WORD, word, start, end)


def _sign(written: str, start: int, end: int) -> Token:
    if written in _GLYPHS:
        return Token(Kind.NUMBER, written, start, end, _GLYPHS[written])
    is_unread = written.startswith("\\") or written.isalnum()
    kind, meaning = _TOKEN_FOR.get(written) or ((Kind.UNREAD, "?") if is_unread else (Kind.STOP, written))
    return Token(kind, meaning, start, end)


def _joined_value(before: Token, token: Token) -> float | None:
    """The value of two tokens that are one number: "twenty five", "3 hundred", "two thirds", "2½"."""
    if token.start - before.end > 1:
        return None
    if before.text == "a" and token.text in ("half", "third", "quarter"):
        return 1 / _PARTS[token.text]
    if before.kind is not Kind.NUMBER:
        return None
    if token.text in _SCALES:
        return before.value * _SCALES[token.text]
    if token.text in _PARTS:
        return before.value / _PARTS[token.text]
    adds_units = before.spoken and token.spoken and before.value >= 20 and token.value < before.value / 2
    if token.kind is Kind.NUMBER and (adds_units or token.text in _GLYPHS):
        return before.value + token.value
    return None


def _add(found: list[Token], token: Token) -> None:
    may_join = token.kind is Kind.NUMBER or token.text in _PARTS or token.text in _SCALES
    if may_join and len(found) > 1 and found[-2].spoken and found[-1].text == "-" and found[-2].end + 1 == token.start:
        found.pop()  # the hyphen of "twenty-five" or "two-thirds"
    value = _joined_value(found[-1], token) if may_join and found else None
    if value is not None:
        before = found.pop()
        token = Token(Kind.NUMBER, f"{value:.12g}", before.start, token.end, value, token.text not in _GLYPHS)
    found.append(token)


def tokenise(text: str) -> list[Token]:
    if "*" in text or "_" in text:
        text = _ITALICS.sub(r" \2 ", text)
    found: list[Token] = []
    # For each open brace: whether it only wraps text, as in \boxed{...}, and so is dropped.
    braces: list[bool] = []
    for match in _TOKEN.finditer(text):
        group = match.lastgroup
        if group is None:
            continue
        written = match[group]
        if group == "word":
            word = written.lower()
            if len(word) > 1 and word not in _MEANINGFUL_WORDS:
                found.append(Token(Kind.WORD, word, *match.span(group)))
            else:
                _add(found, _word(word, *match.span(group)))
        elif group == "number":
            _add(found, _number(written, *match.span(group)))
        elif group == "wrapper":
            braces.append(True)
        elif written != "}" or not (braces and braces.pop()):
            if written == "{":
                braces.append(False)
            _add(found, _sign(written, *match.span(group)))
    return found
