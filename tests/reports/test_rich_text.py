from hypothesis import given
from hypothesis import strategies as st

from tutorlens.reports import rich_text

PIECES = [
    "*",
    "**",
    "_",
    "`",
    "$",
    "$$",
    "\\(",
    "\\)",
    "\\[",
    "\\]",
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "> ",
    "|",
    "# ",
    "7",
    " x",
    "😀",
]
PIECES += ["<b onclick=x>", "[a](javascript:b)", "![a](b)", "\\frac{1}", "{", "\\href{a}{b}", "&lt;", "\r\n", "```"]
TAGS = {*"p br hr b u s em strong code pre ul ol li blockquote table thead tbody tr th td".split()}  # noqa: SIM905


def walk(nodes):
    for node in nodes:
        yield node
        if isinstance(node[0], str):
            yield from walk(node[2:])


def formulas(text):
    return [text[node[0] : node[1]] for node in walk(rich_text.parse(text) or []) if isinstance(node[1], int)]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_only_known_tags_and_text_at_its_own_place(text):
    for first, second, *rest in walk(rich_text.parse(text) or []):
        if isinstance(first, str):
            assert first in TAGS
            assert second.keys() <= {"start"}
        elif isinstance(second, int):
            assert "href" not in str([own[1] for own in rest])
        elif first >= 0 and text[first] not in "\\&":
            assert text[first : first + len(second)] == second


def test_money_and_products_stay_as_they_are():
    text = "Pay $5 and $6, or 3*4*5, if $x = 2$ and\n\\[\n  y = 1\n\\]"
    assert formulas(text) == ["$x = 2$", "\\[\n  y = 1\n\\]"]
    assert "em" not in [node[0] for node in walk(rich_text.parse(text))]


def test_a_formula_that_cannot_be_set_stays_text():
    assert formulas(r"$\def\a{\a\a}\a$ $\frac{$ " + "$" + "{" * 200 + "}" * 200 + "$") == []


def test_a_student_s_minus_is_no_bullet():
    assert rich_text.parse("- 5", with_markdown=False) is None
