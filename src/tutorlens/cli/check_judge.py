"""`check-judge`."""

from typing import Annotated

from typer import Argument, Exit

from tutorlens.auditing import trial
from tutorlens.auditing.auditor import Auditor
from tutorlens.cli import options as shared
from tutorlens.core.errors import TutorlensError
from tutorlens.formats.lessons import read_lessons
from tutorlens.reports.terminal import note, say, table
from tutorlens.running import streams

# A gap of fewer lessons may be chance.
_CLEAR_GAP = 5


def _verdict(judge: trial.Tally, offline: trial.Tally) -> tuple[str, bool]:
    """In words, and whether the judge is worse."""
    if judge.accused >= offline.accused + _CLEAR_GAP:
        return "is worse than the offline reader: it accuses more sound lessons", True
    if judge.right < offline.right:
        return "is worse than the offline reader: it gets fewer lessons right", True
    if judge.right < offline.right + _CLEAR_GAP:
        return "is no better than the offline reader", False
    return "is better than the offline reader", False


def check_judge(
    model_name: Annotated[str, Argument(metavar="JUDGE", help="judge:NAME, or a calibrated judge's folder.")],
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """Does a judge audit lessons better than the offline reader?"""
    auditor = Auditor(model_name)
    if auditor.judge is None:
        raise TutorlensError(f"{model_name} is no judge. Give judge:NAME.")
    auditor.judge.calls.limit(max_calls, concurrency)
    lessons = list(read_lessons(trial.KNOWN_LESSONS))
    audits = list(streams.audited(auditor, lessons, processes=1))
    judge, offline = trial.tally_of(audits), trial.tally_of(list(Auditor().audit(lessons)))
    verdict, is_worse = _verdict(judge, offline)
    if max_calls is not None and auditor.judge.calls.sent == max_calls and judge.unread:
        verdict, is_worse = "can't be compared yet: --max-calls left lessons unread", False
    say(f"{auditor.judge.name} {verdict}.", "bold")
    say()
    rows = [
        [name, f"{own.found} of {own.bad}", f"{own.accused} of {own.sound}", own.unread]
        for name, own in ((auditor.judge.name, judge), ("the offline reader", offline))
    ]
    table(["reader", "bad lessons\nfound", "sound lessons\naccused", "unread"], rows)
    say()
    say(f"These are {len(lessons)} model-written, model-labelled lessons in English, with no references.", "dim")
    if error := next((audit.error for audit in audits if audit.error), None):
        note(f"warning: {error}")
    shared.finish_asking(judge.unread, "lessons were not read by the judge")
    if is_worse:
        raise Exit(1)
