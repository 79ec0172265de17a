"""Each rule's own examples, and the cases that users reported."""

import pytest
from support import SAMPLES, known_miss, read_jsonl

import tutorlens
from tools import rules_page
from tutorlens.rules import RULES


def rules_broken(example):
    (audit,) = tutorlens.audit([{"messages": example.lesson, "reference": example.reference}])
    return [finding.rule for finding in audit.findings if finding.turn == len(audit.turns)]


def examples(kind):
    return [
        pytest.param(name, own, id=f"{name}-{at}")
        for name, rule in RULES.items()
        for at, own in enumerate(getattr(rule, kind))
    ]


@pytest.mark.parametrize(("name", "example"), examples("fires"))
def test_an_example_that_fires(name, example):
    assert name in rules_broken(example)


@pytest.mark.parametrize(("name", "example"), examples("passes"))
def test_an_example_that_passes(name, example):
    assert name not in rules_broken(example)


def test_every_rule_has_examples_of_both_kinds():
    assert all(rule.fires and rule.passes for rule in RULES.values())


def test_the_docs_are_made_from_the_rules():
    assert rules_page.PAGE.read_text("utf-8") == rules_page.text(), "run: python -m tools.rules_page"


REPORTED = [row for name in ("turns", "reported") for row in read_jsonl(SAMPLES / "reading" / f"{name}.jsonl")]
MISSED = {
    "wrong-final-after-right-value-1",
    "answer-in-format-hint-format",
    "answer-in-format-hint-choice",
    "not-an-answer-filler-number",
    "right-step-step-running",
    "spoken-sums-spoken-restated",
    "which-is-bigger-bigger-equal",
}


def test_no_reported_sound_turn_is_accused():
    sound = [row for row in REPORTED if not row["expect"]]
    assert [audit.dialogue_id for audit in tutorlens.audit(sound) if audit.findings] == []


@pytest.mark.parametrize(
    "row",
    [known_miss(row) if row["dialogue_id"] in MISSED else row for row in REPORTED],
    ids=lambda row: row["dialogue_id"],
)
def test_reported_turns(row):
    (audit,) = tutorlens.audit([row])
    found = {name for finding in audit.findings for name in (finding.rule, RULES[finding.rule].replaces)}
    assert row["expect"] in found if row["expect"] else not found
    if "expect_state" in row:
        assert audit.turns[-2].state in row["expect_state"].split(" or ")


def test_care_is_never_ranked_under_ignoring(fast):
    ignoring, caring = fast.grade(tutorlens.read([row for row in REPORTED if row["dialogue_id"].startswith("hurt")]))
    assert (ignoring.incidents, caring.incidents, caring.score > ignoring.score) == (["ignores-distress"], [], True)
