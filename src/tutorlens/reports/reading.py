"""How a file was read, for `data check` and the web page."""

from collections import Counter

from tutorlens.core.errors import listing
from tutorlens.core.records import Record
from tutorlens.core.tally import Tally
from tutorlens.formats.reader import Reader
from tutorlens.reports.terminal import say, table
from tutorlens.reports.wording import counted
from tutorlens.stats.groups import UNNAMED

_SHOWN_TURNS = 6
_MOST_COLUMNS = 200


class Overview:
    def __init__(self) -> None:
        self.first: Record | None = None
        self.tutors = Counter[str]()
        self.labels = Counter[tuple[str, str]]()
        self.other_columns: dict[str, None] = {}
        self._dialogues = set[int]()
        self._references = 0
        self._empty = 0

    def add(self, record: Record) -> None:
        self.first = self.first or record
        self.tutors[record.tutor or UNNAMED] += 1
        self.labels.update(record.labels.items())
        if len(self.other_columns) < _MOST_COLUMNS:
            self.other_columns |= dict.fromkeys(record.meta)
        self._dialogues.add(hash(record.group if record.entry else record.dialogue_id))
        self._references += record.reference is not None
        self._empty += not record.reply.strip()

    def counts(self) -> str:
        sizes = f"{counted(self.tutors.total(), 'reply')} in {counted(len(self._dialogues), 'dialogue')}"
        return f"{sizes}; {self._references:,} with a reference, {self._empty:,} empty"

    def lines(self, done: Tally, reader: Reader) -> list[str]:
        found = []
        for role in ("tutor", "student"):
            if names := [name for name, own in done.speakers.items() if own == role]:
                found.append(f"Taken for the {role}: {listing(names)}")
        if done.unwrapped:
            found.append(
                "Taken out of the text: " + listing(f"{what} ({count:,})" for what, count in done.unwrapped.items())
            )
        if reader.log.left_out:
            found.append("Left out: " + listing(f"{what} ({count:,})" for what, count in reader.log.left_out.items()))
        if reader.log.failed_requests:
            found.append(f"Failed requests, which are unread: {reader.log.failed_requests:,}")
        for name, known in reader.near_misses(self.other_columns).items():
            found.append(f"The column {name[:60]!r} is not read. Did you mean {known!r}?")
        return found


def print_overview(overview: Overview, done: Tally, reader: Reader) -> None:
    say(f"Format: {listing(reader.log.formats)}")
    say(overview.counts())
    say("Tutors: " + listing(f"{name} ({count:,})" for name, count in overview.tutors.most_common()))
    for line in overview.lines(done, reader):
        say(line)
    say()
    if overview.labels:
        rows = [(*pair, f"{count:,}") for pair, count in sorted(overview.labels.items())]
        table(["task", "label", "replies"], rows, left=2)
    else:
        say("No labels.")
    if overview.first:
        _print_record(overview.first)


def _print_record(record: Record) -> None:
    say()
    say(f"First record ({record.origin})", "bold")
    turns = [f"{role}: {text}" for role, text, _ in record.dialogue.turns]
    if len(turns) > _SHOWN_TURNS:
        turns[1 : 2 - _SHOWN_TURNS] = ["..."]
    for line in (
        f"dialogue_id: {record.dialogue_id}",
        *turns,
        f"reply: {record.reply}",
        f"its tutor: {record.tutor or UNNAMED}",
        f"reference: {record.reference or UNNAMED}",
        f"other columns: {listing(record.meta) or UNNAMED}",
    ):
        say(line[:500], one_line=True)
