"""Markdown and LaTeX as a tree that a page builds from text nodes. No markup of the user's reaches it.

A node is one of:

    [start, text]                 text, at this place in the source (-1 if it is not there)
    [start, end, mathml]          a formula
    [tag, attributes, *children]  an element
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from tutorlens.reports.formulas import mathml

Node = list[Any]

_LONGEST = 20_000
_MAY_HAVE_FORMULA = re.compile(r"\\[(\[]|\$[^$]+\$")
_MAY_HAVE_MARKDOWN = re.compile(r"\*\S|[_`|]|~~|\]\(|\\\W|&\w+;|^ *(?:[-*+>#]|\d+[.)] )", re.MULTILINE)
# As in Pandoc, a single dollar hugs its formula, so that "$5 and $6" stays money.
_FORMULA = re.compile(
    r"\$\$(.{1,2000}?)\$\$|\\\[(.{1,2000}?)\\\]|\\\((.{1,2000}?)\\\)"
    r"|(?<![\w$])\$(?!\s)((?:\\\$|[^$\n]){1,500}?)(?<![\s\\])\$(?!\d)",
    re.DOTALL,
)
_TIMES = re.compile(r"(?<=[\w)])\*(?=[\d(])|(?<=\d)\*(?=[a-z]\b)")
_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
# A reply's headings and links are not the page's own.
_TAGS = {"a": "u", **{f"h{level}": "b" for level in range(1, 7)}}


def _maths(state: StateInline, silent: bool) -> bool:
    """A formula, or a star that multiplies."""
    found = _FORMULA.match(state.src, state.pos, state.posMax) or _TIMES.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        token = state.push("formula" if found.lastindex else "text", "", 0)
        token.content = found[0]
        if found.lastindex:
            token.meta["tree"] = mathml(found[found.lastindex], is_display=found.lastindex <= 2)
    state.pos = found.end()
    return True


@cache
def _parser(with_markdown: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default" if with_markdown else "zero")
    parser.disable(["code", "lheading", "reference", "text_join"]).enable("newline")
    parser.inline.ruler.before("escape", "maths", _maths)
    return parser


class _Builder:
    """The parser gives no offsets, so each piece of text is looked for after the one before it."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._line_starts = [0, *accumulate(map(len, _LINE_END.split(source)))]
        self._position = 0
        self.root: Node = []
        self._open = [self.root]

    def _find(self, text: str) -> int:
        start = self._source.find(text, self._position)
        if start >= 0:
            self._position = start + len(text)
        return start

    def _leaf(self, token: Token) -> Node:
        if token.type in ("softbreak", "hardbreak", "hr"):
            return [token.tag, {}]
        if token.type == "text_special":
            return [self._find(token.markup), token.content]
        if token.type == "formula" and token.meta["tree"]:
            return [self._find(token.content[:1]), self._end_of(token.content[1:]), token.meta["tree"]]
        text = [self._find(token.content), token.content]
        if token.type == "image":
            return ["u", {}, [-1, "[image] "], text]
        return [{"fence": "pre", "code_inline": "code"}[token.type], {}, text] if token.tag == "code" else text

    def _end_of(self, text: str) -> int:
        for line in text.split("\n"):
            self._find(line.strip())
        return self._position

    def add(self, tokens: Sequence[Token]) -> None:
        for token in tokens:
            if token.map:
                self._position = max(self._position, self._line_starts[token.map[0]])
            if token.type == "list_item_open":
                self._find(token.info + token.markup)
            if token.type == "inline":
                self.add(token.children or ())
            elif token.nesting > 0:
                attributes = {"start": token.attrs["start"]} if "start" in token.attrs else {}
                self._open[-1].append(element := [_TAGS.get(token.tag, token.tag), attributes])
                self._open.append(element)
            elif token.nesting < 0:
                self._open.pop()
            elif token.content or token.tag:
                self._open[-1].append(self._leaf(token))


@lru_cache(maxsize=1024)
def parse(text: str, with_markdown: bool = True) -> list[Node] | None:
    """None for text that is shown as it is."""
    has_markup = _MAY_HAVE_FORMULA.search(text) or (with_markdown and _MAY_HAVE_MARKDOWN.search(text))
    if len(text) > _LONGEST or not has_markup:
        return None
    builder = _Builder(text)
    builder.add(_parser(with_markdown).parse(text))
    return builder.root
