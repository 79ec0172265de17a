"""The command: its subcommands and its exit statuses."""

import functools
import gc
import io
import logging
import os
import sys
import traceback
from collections.abc import Callable
from typing import Annotated, Any

from typer import Exit, Option, Typer

from tutorlens.cli import (
    audit,
    batch,
    cache,
    check_judge,
    compare,
    data,
    evaluate,
    grade,
    identify,
    label,
    probe,
    serve,
    signals,
    simulate,
    train,
)
from tutorlens.core.errors import TutorlensError, is_closed_pipe
from tutorlens.reports import terminal
from tutorlens.version import __version__

_BAD_INPUT, _OUR_FAULT, _INTERRUPTED, _PIPE_CLOSED = 2, 3, 130, 141


def _with_statuses(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except Exit:
            raise
        except TutorlensError as error:
            terminal.note(f"error: {error}")
            raise Exit(_BAD_INPUT) from None
        except KeyboardInterrupt:
            raise Exit(_INTERRUPTED) from None
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
            if is_closed_pipe(error):  # quiet, but a gate that was cut short has not passed
                raise Exit(_PIPE_CLOSED if arguments.get("require") or arguments.get("fail_if_worse") else 0) from None
            terminal.note(f"error: {error}. Check the path, its permissions and the free disk space.")
            raise Exit(_BAD_INPUT) from None
        except Exception:
            for line in traceback.format_exc().splitlines():
                terminal.note(line)
            terminal.note("error: this is a fault in tutorlens. Please report it, with the lines above.")
            raise Exit(_OUR_FAULT) from None

    return run


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tutorlens {__version__}")
        raise Exit


def _group(description: str, *commands: Callable[..., None]) -> Typer:
    group = Typer(help=description, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for command in commands:
        group.command()(_with_statuses(command))
    return group


app = _group(
    "What does an AI maths tutor do wrong, how well does each reply teach, and which tutor wrote it?",
    *(
        audit.audit,
        simulate.simulate,
        grade.grade,
        identify.identify,
        compare.compare,
        evaluate.evaluate,
        label.label,
        probe.probe,
    ),
    *(check_judge.check_judge, train.train, train.crossval, train.reproduce, train.recipe, serve.serve, cache.cache),
)
app.add_typer(_group("Get MRBench, check a file, or augment one.", data.fetch, data.check, data.augment), name="data")
app.add_typer(_group("Ask a judge through files, at half the price.", batch.write, batch.read), name="batch")


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    log = logging.getLogger("tutorlens")
    log.handlers, log.propagate = [terminal.LogHandler()], False
    log.setLevel(logging.INFO)


def main() -> None:
    signals.install()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    gc.freeze()  # what was imported need not be searched again, least of all at exit
    gc.set_threshold(500_000)  # batches make many short-lived containers, and no cycles
    app(prog_name="tutorlens")  # given `args`, Typer wouldn't expand wildcards on Windows
