"""Numbers in words."""

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth"

COUNTS = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
COUNTS |= {word: 10 * value for value, word in enumerate(_TENS, 2)}
SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
ORDINALS = {word: size for size, word in enumerate(f"{_ORDINALS} sixteenth".split(), 3)}
#: The bottom of a fraction.
PARTS = ORDINALS | {"quarter": 4, "twentieth": 20, "hundredth": 100, "thousandth": 1000}
PARTS |= {f"{word}s": size for word, size in PARTS.items()} | {"half": 2, "halves": 2}
#: What is counted in "three sixes".
GROUPS = {f"{word}s".replace("xs", "xes").replace("ys", "ies"): value for word, value in (COUNTS | SCALES).items()}
GROUPS |= {"dozen": 12}
GLYPHS = {"½": 1 / 2, "⅓": 1 / 3, "⅔": 2 / 3, "¼": 1 / 4, "¾": 3 / 4, "⅕": 1 / 5, "⅛": 1 / 8}
#: Matches where a number starts, in lower-case text.
ANY_NUMBER = rf"[\d{''.join(GLYPHS)}π]|\b(?:{'|'.join([*COUNTS, *SCALES])}|half|third|quarter)\b"
