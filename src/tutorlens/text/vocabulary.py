"""Words that mark a text as school mathematics, as English, or as another language."""

from tutorlens.text.words import STOP_WORDS

_WORDS = """
add added adding addition algebra altogether angle answer area average axis base billion bracket calculate calculation
cent centimeter centimetre circle circumference coefficient composite coordinate cos cosine cost cube cubic day decimal
decrease degree denominator derivative diameter difference differentiate digit discount divide divided dividend
dividing division divisor dollar double doubled dozen eight eighteen eighth eighty eleven equal equation equivalent
estimate evaluate even exponent expression factor factorise feet fewer fifteen fifth fifty first five foot formula forty
four fourteen fourth fraction function gallon geometry gradient gram graph greater half halve height hexagon hour
hundred hundredth hypotenuse inch inche increase inequality integer integral integrate kilogram kilometer kilometre left
length less limit liter litre log logarithm math mean median meter metre mile million minus minute mode month multiple
multiplication multiplied multiply multiplying negative nine nineteen ninety ninth number numerator octagon odd one
ounce parallel parallelogram pentagon per percent percentage perimeter perpendicular pi plus polygon polynomial positive
pound power prime prism probability product proportion quadratic quadrilateral quarter quotient radius rate ratio
rectangle remainder remaining rhombus root round rounding second sequence seven seventeen seventh seventy shape side
simplify sin sine six sixteen sixth sixty slope solve square squared subtract subtracted subtracting subtraction sum tan
tangent ten tenth theorem third thirteen thirty thousand thousandth three thrice time total trapezium trapezoid triangle
triple twelve twenty twice two unit value variable vector vertex volume week width yard year zero
"""
MATHS_WORDS = frozenset(_WORDS.split())
# Common words of languages in the Latin alphabet, none of them English.
_FOREIGN_WORDS = """
el la los las un una que por para pero con es del de en su tu muy esto otra vez como cuanto revisa
le les des est une et pas vous tu pour dans que ce avec sur mais ton du il je
der das und ist nicht ein eine du sie wie mit noch zu den dein ich aber auf
os um uma em da na com mais seu sua isso che di non sono questo gli della
het een niet van je wat dat voor maar och att det inte som jest nie czy ale
bir ve bu yang dan tidak kamu ini itu hai nahi kya aur ang mga kwa ni
"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split())
_ENGLISH = STOP_WORDS - {"a", "an", "am", "as", "do", "i", "in", "is", "me", "no", "so", "to", "was", "on", "also"}


def is_maths_word(word: str) -> bool:
    return word.lower() in MATHS_WORDS or word.lower().removesuffix("s") in MATHS_WORDS


def is_english_word(word: str) -> bool:
    return word in _ENGLISH


def is_foreign_word(word: str) -> bool:
    return word in _FOREIGN or (len(word) > 1 and not word.isascii())
