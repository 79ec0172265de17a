import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import tutorlens
from tutorlens.core import blas
from tutorlens.graders.two_stage.classifier import Network as GradersNetwork
from tutorlens.reading.learned.network import Network as ReadersNetwork

pytestmark = pytest.mark.skipif(not threadpool_info(), reason="this BLAS has no thread limit, as on Apple silicon")


def fewest_threads():
    return min(own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas")


def test_the_callers_limit_returns_when_the_last_user_leaves():
    first, second = blas.one_thread(), blas.one_thread()
    with threadpool_limits(2):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert fewest_threads() == 1
        second.__exit__(None, None, None)
        assert fewest_threads() == 2


def test_auditing_and_grading_multiply_on_one_thread(monkeypatch):
    seen = {}

    def watch(network, name):
        method = getattr(network, name)

        def watched(*arguments):
            seen[name] = fewest_threads()
            return method(*arguments)

        monkeypatch.setattr(network, name, watched)

    watch(ReadersNetwork, "opinions")
    watch(GradersNetwork, "logits")
    rows = [{"history": "Tutor: What is 7 x 8?\nStudent: 54", "reply": "Count in eights."}]
    with threadpool_limits(2):
        tutorlens.audit(rows)
        assert seen == {"opinions": 1}
        tutorlens.load("fast").grade(tutorlens.read(rows))
        assert seen == {"opinions": 1, "logits": 1}
        assert fewest_threads() == 2
