"""The labelling page and its two routes."""

import socket
import sys
import webbrowser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from tutorlens.core.errors import TutorlensError
from tutorlens.core.progress import log
from tutorlens.core.questions import Task
from tutorlens.core.tasks import CORE, TEACHING_COLUMN, title_of
from tutorlens.features.batch import Batch
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.reader import Reader
from tutorlens.labelling.label_file import LabelFile
from tutorlens.reports import rendering, rich_text
from tutorlens.reports.replies import shown_turn
from tutorlens.web.guard import MOST_IN_FLIGHT, Guard, Metrics
from tutorlens.web.run import listen

_HERE = Path(__file__).parent
# Above the ports that browsers refuse, and below those that systems hand out.
_PORTS = range(20_000, 32_000)


class _Answer(msgspec.Struct, forbid_unknown_fields=True):
    reply_id: str
    labels: dict[str, str | None]
    # The identity of the file that the page was opened on.
    file: str = ""


def _question(name: str, task: Task) -> dict[str, Any]:
    return {
        "name": name,
        "question": task.question or f"{title_of(name)}?",
        "choices": [[label, task.meanings.get(label, "")] for label in task.names],
        "mistake": True if name in CORE else False if name == TEACHING_COLUMN else None,
    }


def _items(file: LabelFile, asked: Mapping[str, Task]) -> list[dict[str, Any]]:
    """Neither a tutor's name nor a grade reaches the browser."""
    rows = file.rows()
    options = ReadOptions(tasks={name: task.names for name, task in asked.items()})
    records = list(Reader(options).read_rows(rows, f"{file.path}, row"))
    return [
        {
            "reply_id": row["reply_id"],
            "turns": list(map(shown_turn, record.dialogue.turns)),
            "reference": record.reference,
            "rich_reference": rich_text.parse(record.reference or "", with_markdown=False),
            "reply": record.reply,
            "rich": rich_text.parse(record.reply),
            "labels": record.labels,
            "mistake": exchange.has_open_mistake,
        }
        for row, record, exchange in zip(rows, records, Batch(records).exchanges, strict=True)
    ]


def create_app(file: LabelFile, asked: Mapping[str, Task]) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, api_key=None, metrics=Metrics(), most_in_flight=MOST_IN_FLIGHT)
    template = (_HERE / "labelling.html").read_text("utf-8")
    script = rendering.script(_HERE / "labelling.js")
    questions = [_question(name, task) for name, task in asked.items()]
    page = rendering.render(template, script, questions=questions, file=file.path.name, identity=file.identity())

    @app.exception_handler(TutorlensError)
    @app.exception_handler(msgspec.MsgspecError)
    async def refuse(_: Request, error: Exception) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.get("/")
    async def home() -> Response:
        return HTMLResponse(page)

    @app.get("/items")
    async def items() -> Response:
        return JSONResponse(_items(file, asked), headers={"Cache-Control": "no-store"})

    # On the event loop, so that answers are written one at a time.
    @app.post("/labels")
    async def save(request: Request) -> dict[str, bool]:
        answer = msgspec.json.decode(await request.body(), type=_Answer)
        if answer.file != file.identity():
            raise TutorlensError(
                "this page was opened on another label file. Start `tutorlens label` on that one again."
            )
        for name, label in answer.labels.items():
            if name not in asked or label not in (None, *asked[name].names):
                raise TutorlensError("this is not an answer to a question that was asked. Load the page again.")
        file.save(answer.reply_id, answer.labels)
        return {"saved": True}

    return app


def _usual_port(file: LabelFile) -> int:
    """The same whenever this file is labelled, so that a page that is still open can save. If it is taken, any."""
    port = _PORTS[int(file.identity(), 16) % len(_PORTS)]
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return 0
    return port


def run(file: LabelFile, asked: Mapping[str, Task], port: int | None) -> None:
    size = len(_items(file, asked))

    def announce(url: str) -> None:
        log.info(
            "label %d replies on %s and stop with Ctrl-C. Each answer is saved to %s at once.", size, url, file.path
        )
        if sys.stderr.isatty():
            webbrowser.open(url)

    listen(create_app(file, asked), "127.0.0.1", _usual_port(file) if port is None else port, announce)
