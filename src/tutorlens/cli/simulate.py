"""`simulate`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Option

from tutorlens.auditing.auditor import Auditor
from tutorlens.cli import options as shared
from tutorlens.cli import tutoring
from tutorlens.formats import earlier, results
from tutorlens.formats.lessons import lessons_of
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.outputs import check_output
from tutorlens.formats.reader import Reader
from tutorlens.reports.audits import print_audit
from tutorlens.reports.terminal import note
from tutorlens.reports.wording import counted
from tutorlens.stats.groups import Grouping
from tutorlens.stats.lessons import AuditTable

LESSONS = 200
_MOST_LESSONS = 100_000


def simulate(
    name: tutoring.TutorName,
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help="The lessons: .jsonl, or -.")],
    system: tutoring.System = None,
    problems: Annotated[
        str | None, Option(metavar="FILE", help="Your own problems, or a saved audit for its bad lessons.")
    ] = None,
    count: Annotated[int, Option("--lessons", metavar="N", min=1, max=_MOST_LESSONS, help="How many.")] = LESSONS,
    seed: Annotated[int, Option(min=0, help="Keep it the same for the runs that you compare.")] = 0,
    label: tutoring.Label = None,
    fresh: tutoring.Fresh = False,
    force: shared.Force = False,
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """Test a live tutor in whole lessons, with students whose truth is known."""
    from tutorlens.simulation import lessons, own_problems
    from tutorlens.simulation.scripts import scripts

    check_output(output, [str(own) for own in (system, problems) if own], earlier.SIMULATIONS, force)
    chosen = scripts(count, seed, own_problems.read(problems) if problems else ())
    with redirect_stdout(sys.stderr):  # a function may print
        tutor = tutoring.tutor_of(name, system, max_calls, concurrency)
        played = lessons.play_all(tutor, chosen, fresh)
    label = label or (system.stem if system else tutor.name)
    rows = [lessons.as_row(script, own, label) for script, own in zip(chosen, played, strict=True)]
    failures = [(script.lesson_id, own.error) for script, own in zip(chosen, played, strict=True) if own.error]
    tutoring.name_failures(failures)
    earlier.keep_fuller(output, len(rows) - len(failures), len(failures))
    results.write_rows(rows, output)
    note(f"wrote {counted(len(rows), 'lesson')} to {output}")
    if output != "-":
        table, grouping = AuditTable(), Grouping()
        reader = Reader(ReadOptions().for_lessons(), is_quiet=True)
        for audit in Auditor().audit(lessons_of(reader.read_rows(rows))):
            table.add(grouping.name(audit), audit)
        print_audit(table, grouping)
    shared.finish_asking(len(failures), "lessons broke off")
