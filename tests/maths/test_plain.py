"""The short cuts change no result."""

from itertools import product

from tutorlens.maths.claims import claims_in, slips_in
from tutorlens.maths.plain import may_hold_working, without_right_sums
from tutorlens.maths.sentences import sentences


def test_a_right_sum_is_taken_out() -> None:
    assert "=" not in without_right_sums("He spent 4 pens x $2.50 = $10 on them.")
    assert "=" in without_right_sums("He spent 4 pens x $2.50 = $11 on them.")


def test_no_slip_is_missed_beside_a_right_sum() -> None:
    before = ["", "So ", "half of ", "2 + ", "twice ", "3 x ", "20% of ", "9 is ", "2 + 2 = 5 and ", "1 ", "-", "5 = "]
    sums = ["4 + 6 = 10", "4 pens x $2.50 = $10", "20/2 = 10", "4 hundred + 6 = 10", "4 km + 6 km = 10", "12-1-1=10"]
    after = [
        "",
        ".",
        " pens",
        " + 1",
        " = 11",
        "%",
        " million",
        " times 2",
        " is 11",
        " squared",
        " and a half",
        " r 2",
    ]
    missed = [
        text
        for text in map("".join, product(before, sums, after))
        if slips_in(sentences(text)) != [claim for claim in claims_in(sentences(text)) if claim.holds is False]
    ]
    assert not missed, missed


def test_numbers_alone_are_no_working() -> None:
    assert not may_hold_working("She has 4 bags of 6 apples, and $20.")
    assert all(map(may_hold_working, ["3(4)", "half of 8", "8 divided by 2", "0.5 of 8", "2xy", "two thirds of 9"]))
