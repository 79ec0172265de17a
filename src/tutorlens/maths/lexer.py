"""Cut a text into mathematical tokens, each with its place in the text as written: plain, Markdown or LaTeX."""

import re
from itertools import groupby
from string import ascii_lowercase
from typing import Literal

from msgspec import Struct

from tutorlens.maths.numerals import COUNTS, GLYPHS, ORDINALS, PARTS, SCALES
from tutorlens.maths.units import CURRENCIES

Kind = Literal[
    "number",
    "letter",
    "operator",
    "suffix",  # follows its operand: %, ², "squared"
    "function",
    "fraction",
    "open",
    "close",
    "relation",
    "word",
    "stop",  # punctuation that ends an expression
    "unread",  # mathematics that isn't understood, so that nothing beside it can be trusted
]


class Token(Struct, frozen=True, gc=False):
    kind: Kind
    # One spelling for each meaning, in lower case.
    text: str
    start: int
    end: int
    value: float = 0.0
    # Whether it was written in words.
    spoken: bool = False
    # The 8 of "8 quarters" or "8 million", which may be meant alone.
    count: float | None = None


# \imes and \rac are what is left of \times and \frac once stored as a tab and a form feed.
_SPELLINGS: dict[tuple[Kind, str], str] = {
    ("operator", "+"): "+|plus",
    ("operator", "-"): "-|−|–|minus|negative",
    ("operator", "take away"): "take away|takeaway",
    ("operator", "*"): r"*|×|·|⋅|✕|\times|\imes|\cdot|times|multiplied by",
    ("operator", "/"): "/|⁄|out of",
    ("operator", "÷"): r"÷|\div|divided by",
    ("operator", "^"): "^|to the power of|to the power",
    ("operator", "of"): "of",
    ("operator", "lots of"): "lots of|groups of",
    ("operator", "±"): r"±|\pm|+/-|+-|plus or minus",
    ("suffix", "%"): r"%|\%|percent|per cent",
    ("suffix", "2"): "squared",
    ("suffix", "3"): "cubed",
    ("suffix", "°"): r"°|^\circ|^{\circ}",
    ("function", "sqrt"): r"√|sqrt|\sqrt|square root of|root",
    **{("function", f"root {n}"): rf"\sqrt[{n}]|{word} root of" for word, n in ORDINALS.items() if n > 3},
    ("function", "root 3"): r"∛|³√|\sqrt[3]|cube root of|cubed root of|cube root|third root of",
    ("function", "half"): "half of",
    ("function", "double"): "double|twice",
    **{("function", name): f"{name}|\\{name}" for name in ("sin", "cos", "tan", "ln", "log")},
    ("fraction", "frac"): r"\frac|\rac|\dfrac|\tfrac",
    ("letter", "π"): r"π|\pi|pi",
    ("letter", "α"): r"α|\alpha",
    ("letter", "β"): r"β|\beta",
    ("letter", "θ"): r"θ|\theta|theta",
    **{("letter", letter): letter for letter in ascii_lowercase},
    ("open", "("): r"(|[|\left(|\left[|\big(|\bigl(|\bigg(",
    ("open", "{"): "{",
    ("close", ")"): ")|]",
    ("close", "}"): "}",
    ("relation", "="): "=|equals|is equal to|is|makes|make|comes to|come to|is the same as|which is|, which is|"
    "would be|will be|is still|is just|is only|is exactly|is actually|leaves|to get",
    ("relation", "becomes"): "becomes|simplifies to|reduces to|expands to|gives|gives you|gives us|turns into|"
    "factors as|factors to|factors into|factorises to|factorises as",
    ("relation", "≈"): r"≈|~|\approx",
    ("relation", "≠"): r"≠|!=|\neq|\ne",
    ("relation", "<"): r"<|\lt|is less than|is smaller than|is lower than|is shorter than|is lighter than",
    ("relation", ">"): r">|\gt|is greater than|is bigger than|is larger than|is more than|is higher than|"
    "is longer than|is heavier than",
    ("relation", "≤"): r"≤|<=|\le|\leq",
    ("relation", "≥"): r"≥|>=|\ge|\geq",
    ("stop", "→"): r"→|⇒|⟹|->|=>|\to|\rightarrow|\implies",
    ("stop", "\n"): r"\[|\]|$$|\\|\quad|\qquad|\checkmark",
    **{("stop", mark): mark for mark in ".,:;?!"},
    ("unread", "_"): "_|∫|∞|□|☐|…|...|∜|≡|⌊|⌋|⌈|⌉|∑|\u0305|\u0307",
}
# For each spelling: its kind, text and value, and whether it is spoken.
_MEANINGS: dict[str, tuple[Kind, str, float, bool]] = {
    spelling: (kind, text, 0.0, spelling[-2:].isalpha() and len(spelling) > 1 and spelling[0] != "\\")
    for (kind, text), spellings in _SPELLINGS.items()
    for spelling in spellings.split("|")
}
_MEANINGS |= {word: ("number", str(value), float(value), True) for word, value in COUNTS.items()}
_MEANINGS |= {glyph: ("number", glyph, value, False) for glyph, value in GLYPHS.items()}
_MEANINGS |= {word: ("word", word, 0.0, False) for word in (*PARTS, *SCALES, "an")}
#: Words that may change what a number next to them comes to.
OPERATING_WORDS = frozenset(own.split()[0] for own, meaning in _MEANINGS.items() if meaning[0] != "relation")
_MAY_END_A_NUMBER = frozenset([*COUNTS, *PARTS, *SCALES, *GLYPHS, "a", "an"])


def _any_of(spellings: list[str]) -> str:
    """A pattern that prefers the longest, and looks at each first character once."""
    groups = groupby(sorted(spellings, reverse=True), key=lambda spelling: spelling[0])
    return "|".join(f"{re.escape(first)}(?:{'|'.join(re.escape(own[1:]) for own in rest)})" for first, rest in groups)


_PHRASES = _any_of([own for own in _MEANINGS if " " in own])
_SIGNS = _any_of([own for own in _MEANINGS if len(own) > 1 and not own[-1].isalpha()])
_IGNORED = rf" \t&`{CURRENCIES}"
_TOKEN = re.compile(
    rf"( ?+(?![{_IGNORED}$*\\])"  # a short cut for the next line
    rf"|[{_IGNORED}]*+(?:(?:\$(?!\$)|\*\*|\\(?:[()$,;:! ]|(?:r?ight|displaystyle|big[gr]?(?=[)\]]))\b))"
    rf"[{_IGNORED}]*+)*+)"
    rf"(?:((?:{_PHRASES})\b|[a-z]++(?:['’][a-z]+)?)"
    r"|(\d(?<=rac\d)|\d(?<=rac\d\d)"  # \frac12
    r"|\d{1,3}+(?:(?:,(?:\\! ?)?|\{,\}|\\,)\d{3})+(?!\d)(?:\.\d+)?|\d(?<![(,\d]\d)\d*+,\d\d?(?![,.]?\d|\))"
    r"|0\.\d*+\(\d+\)(?!\()|\d+(?:\.\d+)?|\.(?<![\w.]\.)\d+)"
    rf"|({_SIGNS}|\\(?:t?ext\w*|math\w+|b?oxed|underline) ?\{{|\\(?:begin|end)\{{[a-z*]+\}}|\\sqrt\[|\\[a-z]+"
    r"|⁻?[⁰¹²³⁴-⁹]+|.)|$)",
    re.DOTALL | re.ASCII,
)
_LOST_BACKSLASH = re.compile(r"\t(?=imes|ext|frac)|\f(?=rac)|\x08(?=oxed)|\r(?=ight)")
_ITALICS = re.compile(r"(?<![\w*)])([*_])([^\s*_][^*_\n=]{0,80}=[^*_\n]{0,80}[^\s*_])\1(?![\w*(])")
_DECIMAL_COMMA = re.compile(r"\d+,\d\d?")
_SEPARATORS = str.maketrans("", "", ",{}\\! ")
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_LINES = re.compile(r"\\(?:begin|end)\{(?:align|eq|gather|split)")
_MOST_DIGITS = 24


def lowered(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("İ", "I").lower()


def _number(written: str, start: int, end: int) -> Token:
    if len(written) > _MOST_DIGITS or written[-1] == ")":  # 0.1(6) recurs
        return Token("unread", "_", start, end)
    if "," in written:
        written = written.replace(",", ".") if _DECIMAL_COMMA.fullmatch(written) else written.translate(_SEPARATORS)
    return Token("number", written, start, end, float(written))


def _other_sign(written: str, start: int, end: int, is_table_row: bool) -> Token:
    if written[-1] in "⁰¹²³⁴⁵⁶⁷⁸⁹" and len(written) < 5:
        return Token("suffix", written.translate(_SUPERSCRIPTS), start, end)
    if _LINES.match(written) or (written == "|" and is_table_row):
        return Token("stop", "\n", start, end)
    if written[0] in "\\|⁻" or written.isalnum():
        return Token("unread", "_", start, end)
    return Token("stop", written, start, end)


def _joined(before: Token, token: Token) -> Token | None:
    """Two tokens that are one number: "twenty five", "3 hundred", "two thirds", "2½", "half an"."""
    text = token.text
    is_number = before.kind == "number"
    is_count = is_number or (before.text == "a" and not text.endswith("s"))
    count = before.value if is_number else 1.0
    if token.start - before.end > 1:
        return None
    if before.text == "half" and before.kind == "word" and text in ("a", "an"):
        value = 0.5
    elif is_count and text in SCALES:
        thousands = count // 1000 * 1000 if text == "hundred" else 0  # two thousand five hundred
        value = thousands + (count - thousands) * SCALES[text]
    elif is_count and text in PARTS:
        value = count / PARTS[text]
    elif is_number and (text in GLYPHS or (before.spoken and token.spoken and count >= max(20, 2 * token.value + 1))):
        value = count + token.value
    else:
        return None
    counted = count if token.kind == "word" else None
    return Token("number", f"{value:.12g}", before.start, token.end, value, text not in GLYPHS, counted)


def _add_to_number(found: list[Token], token: Token) -> None:
    has_hyphen = len(found) > 1 and found[-1].text == "-" and found[-2].spoken and found[-2].end + 1 == token.start
    place = -2 if has_hyphen else -1
    if found and (joined := _joined(found[place], token)):
        found[place:] = [joined]
    else:
        found.append(token)


def tokenise(text: str) -> list[Token]:
    text = lowered(text)
    if not text.isprintable():
        text = _LOST_BACKSLASH.sub(r"\\", text)
    if ("*" in text or "_" in text) and "=" in text:
        text = _ITALICS.sub(r" \2 ", text)
    found: list[Token] = []
    # For each open brace: whether it only wraps text, as in \boxed{...}, and so is dropped.
    braces: list[bool] = []
    end = 0
    for decoration, word, digits, sign in _TOKEN.findall(text):
        written = word or digits or sign
        start = end + len(decoration)
        end = start + len(written)
        if written in _MEANINGS:
            kind, meaning, value, spoken = _MEANINGS[written]
            token = Token(kind, meaning, start, end, value, spoken)
            if written in _MAY_END_A_NUMBER:
                _add_to_number(found, token)
            elif sign == "{":
                braces.append(False)
                found.append(token)
            elif kind == "relation" and found and found[-1].text == "\n" and text[found[-1].start] == "\\":
                found[-1] = token  # a chain goes on, on the next line of an aligned block
            elif sign != "}" or not (braces and braces.pop()):
                found.append(token)
        elif word:
            found.append(Token("word", word, start, end))
        elif digits:
            found.append(_number(digits, start, end))
        elif sign.endswith("{"):
            braces.append(True)
        elif sign:
            found.append(_other_sign(sign, start, end, text[0] == "|"))
    return found
