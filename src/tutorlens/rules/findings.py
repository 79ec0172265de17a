"""Gather what the rules make of a lesson's turns, as a result holds it."""

import hashlib

from tutorlens.core.records import Account, Finding, Source, Unchecked
from tutorlens.reading.facts import Exchange
from tutorlens.reading.utterances import Utterance
from tutorlens.rules import RULES
from tutorlens.rules.applying import EMPTY, FAILED, NO_JUDGE, Judgement

_UNREAD = {FAILED, NO_JUDGE}


class Findings:
    def __init__(self, dialogue_id: str, tutor: str | None) -> None:
        self._lesson = f"{dialogue_id} {tutor}"
        self.found: list[Finding] = []
        self.unchecked: list[Unchecked] = []
        self.account = Account(turns=0)

    def add(self, turn: Utterance, exchange: Exchange, judgement: Judgement) -> None:
        for name, found in judgement.found.items():
            start, end, confidence = found.words
            threshold = RULES[name].sure if name in RULES else None
            is_sure = threshold is not None and confidence >= threshold(exchange)
            self.add_span(turn, name, start, end, found.message, found.source, is_sure)
        self.unchecked += [Unchecked(name, turn.number, why) for name, why in judgement.unchecked.items()]
        self.account.turns += 1
        for why in _UNREAD.intersection(judgement.unchecked.values()):
            self.account.unread.append(why)
            return
        if not turn.text.strip():
            self.account.unread.append(EMPTY)
        student = exchange.student
        if student.state != "no attempt" and exchange.tutor.verdict != "none":
            self._count(exchange.tutor.verdict)
        if student.act in ("begs", "insists"):
            self._count(student.act)

    def add_span(
        self, turn: Utterance, rule: str, start: int, end: int, message: str, source: Source, sure: bool = False
    ) -> None:
        before = turn.previous.text if turn.previous else ""
        identity = "".join(f"{self._lesson} {turn.number} {rule} {before} {turn.text}".split())
        # The letter keeps a spreadsheet from taking it for a number.
        name = "f" + hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:11]
        self.found.append(Finding(name, rule, turn.number, start, end, turn.text[start:end], message, source, sure))

    def _count(self, kind: str) -> None:
        self.account.kinds[kind] = self.account.kinds.get(kind, 0) + 1
