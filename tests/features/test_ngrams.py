import pytest
from support import HISTORY

import tutorlens
from tutorlens.features.batch import Batch
from tutorlens.features.ngrams import VIEWS


def buckets(view, *replies):
    counts = Batch(list(tutorlens.read([{"history": HISTORY, "reply": reply} for reply in replies]))).counts(view)
    return [set(counts.buckets[counts.rows == row].tolist()) for row in range(len(replies))]


@pytest.mark.parametrize("view", VIEWS)
def test_no_ngram_reaches_into_the_next_reply(view):
    replies = ["Nice work!", "", "Hm.", "Why did you stop there, and what comes next?"]
    assert buckets(view, *replies) == [buckets(view, reply)[0] for reply in replies]


def test_pairs_keep_their_order_and_ignore_what_is_between():
    near, apart, turned = buckets("pairs", "x Hmm okay x", "x Hmm y z okay x", "x okay Hmm x")
    (pair,) = near - turned
    assert pair in apart


def test_positions_tell_an_opening_from_a_closing():
    filler = "x " * 20
    opening, closing, neither = buckets("positions", f"Hmm {filler}x", f"x {filler}Hmm", f"x {filler}x")
    assert opening - neither
    assert (opening - neither).isdisjoint(closing)
