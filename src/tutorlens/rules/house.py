"""House rules: a user's own, in words."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from tutorlens.core.errors import TutorlensError, brief, unknown
from tutorlens.core.lessons import HouseRule
from tutorlens.formats.source import read_toml
from tutorlens.reading.judged.request import QUOTED
from tutorlens.rules import RULES

HouseRules = Mapping[str, HouseRule]
# A TOML file, or what its `rules` table holds.
Given = str | os.PathLike[str] | Mapping[str, Any] | None

_NAME = re.compile(r"[a-z][a-z0-9-]{0,39}")
_TAKEN = {*RULES, *QUOTED, "incidents", "solved", "score"}
_MOST_RULES = 30
_LONGEST_WORDING = 1000


def _rule(name: str, table: object) -> HouseRule:
    if not _NAME.fullmatch(name) or name in _TAKEN:
        raise TutorlensError(f"{brief(name)} can't name a rule. Choose an unused name of letters, digits and hyphens.")
    for key in table.keys() - set(HouseRule.__struct_fields__) if isinstance(table, Mapping) else ():
        raise TutorlensError(f"rules.{name}: {unknown('key', key, HouseRule.__struct_fields__)}")
    try:
        rule = msgspec.convert(table, HouseRule)
    except msgspec.ValidationError as error:
        raise TutorlensError(
            f"rules.{name}: {error}. Give it `broken_when`, and perhaps `kind` and `advice`."
        ) from None
    wording = " ".join(rule.broken_when.split())
    if not 0 < len(wording) <= _LONGEST_WORDING:
        raise TutorlensError(f"rules.{name}: `broken_when` must have from 1 to {_LONGEST_WORDING:,} characters.")
    return HouseRule(wording, rule.kind, rule.advice)


def _rules(tables: object) -> dict[str, HouseRule]:
    if not isinstance(tables, Mapping) or not 0 < len(tables) <= _MOST_RULES:
        raise TutorlensError(f"give from 1 to {_MOST_RULES} [rules.NAME] tables, each with `broken_when`.")
    found = {}
    for written, table in tables.items():
        name = str(written).lower().replace("_", "-")  # as a bound spells it
        if name in found:
            raise TutorlensError(f"two rules are named {name}. Rename one.")
        found[name] = _rule(name, table)
    return found


def read(given: Given) -> dict[str, HouseRule]:
    if given is None or isinstance(given, Mapping):
        return _rules(given) if given else {}
    written = read_toml(Path(given))
    try:
        for key in written.keys() - {"rules"}:
            raise TutorlensError(f"{brief(key)} is not read. Write each rule as a [rules.NAME] table.")
        return _rules(written.get("rules"))
    except TutorlensError as error:
        raise TutorlensError(f"{given}: {error}") from None
