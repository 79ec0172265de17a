"""LaTeX as a tree of MathML, with nothing in it but layout."""

import html
import re
from typing import Any
from xml.etree.ElementTree import Element

_TAGS = frozenset(
    "math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover "  # noqa: SIM905
    "mtable mtr mtd mstyle mpadded mphantom".split()
)
_ATTRIBUTES = frozenset({"display", "displaystyle", "linethickness", "mathvariant", "notation", "stretchy", "accent"})
# Definitions can expand without end.
_DEFINES = re.compile(r"\\(?:[a-z]*def|[a-z]*newcommand|[a-z]*newenvironment|let|Declare)")
_MOST_DEPTH = 40


def _tree(element: Element, depth: int = 0) -> list[Any]:
    if depth > _MOST_DEPTH:
        raise ValueError("too deep")
    attributes = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
    if element.tag == "mspace":
        attributes["width"] = "0.3em"
    text = [html.unescape(element.text)] if element.text else []
    children = [_tree(child, depth + 1) for child in element]
    return [element.tag if element.tag in _TAGS else "mrow", attributes, *text, *children]


def mathml(latex: str, is_display: bool) -> list[Any] | None:
    """Each element is [tag, attributes, *children]. None for what can't be set."""
    from latex2mathml.converter import convert_to_element

    if _DEFINES.search(latex):
        return None
    try:
        rows = latex.replace("{aligned}", "{align*}")
        return _tree(convert_to_element(rows, display="block" if is_display else "inline"))
    except Exception:  # the library's errors share no base class
        return None
