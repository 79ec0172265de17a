"""The routes."""

import asyncio
import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect

from tutorlens.core.errors import RowError, TutorlensError, UnavailableError
from tutorlens.core.records import Record
from tutorlens.core.tasks import title_of
from tutorlens.formats import json_rows
from tutorlens.formats import results as writers
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.reader import Reader
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Execution, Remote
from tutorlens.integrations.server import schema
from tutorlens.integrations.server.guard import MOST_IN_FLIGHT, Guard, Metrics
from tutorlens.reports import pages, rendering
from tutorlens.reports.replies import Replies
from tutorlens.running.basis import basis_of
from tutorlens.stats.groups import group_of
from tutorlens.stats.standings import standings
from tutorlens.stats.table import GradeTable
from tutorlens.version import __version__

_HERE = Path(__file__).parent
_MOST_REPLIES = 100_000
# Below this size a body is graded sooner than it can be handed to a thread.
_SHORT_BODY_BYTES = 4000
_WAITING_THREADS = 16


def _bounded(records: Any) -> list[Record]:
    found: list[Record] = []
    for record in records:
        if len(found) == _MOST_REPLIES:
            raise TutorlensError(f"there are over {_MOST_REPLIES:,} replies, the limit for one request. Send fewer.")
        found.append(record)
    return found


def _page(model: Model, needs_key: bool) -> str:
    tasks = [[task, title_of(task), labels[0]] for task, labels in model.tasks.items()]
    template, script = ((_HERE / name).read_text("utf-8") for name in ("page.html", "page.js"))
    judge = model.predictor.destination if isinstance(model.predictor, Remote) else None
    facts = {"tasks": tasks, "grader": model.grader, "judge": judge, "needs_key": needs_key}
    return rendering.render(template, script, report_hash=rendering.script_hash(), **facts)


def create_app(model: Model, api_key: str | None = None, most_in_flight: int = MOST_IN_FLIGHT) -> FastAPI:
    # The interactive docs pages are off, since they load their scripts from other sites.
    app = FastAPI(title="tutorlens", version=__version__, docs_url=None, redoc_url=None)
    metrics = Metrics()
    page = _page(model, api_key is not None)
    execution = model.predictor.execution
    worker = ThreadPoolExecutor(_WAITING_THREADS if execution is Execution.REQUESTS else 1)
    readers = {every_turn: Reader(ReadOptions(every_turn=every_turn)) for every_turn in (False, True)}
    app.add_middleware(Guard, api_key=api_key, metrics=metrics, most_in_flight=most_in_flight)

    def records_in(body: bytes, every_turn: bool) -> list[Record]:
        try:
            rows = json_rows.parse(body.decode("utf-8-sig", "surrogateescape"))
        except RowError as error:
            raise TutorlensError(f"the body: {error}") from None
        if not isinstance(rows, list):
            raise TutorlensError('the body must be a list of records, such as [{"history": ..., "reply": ...}].')
        records = _bounded(readers[every_turn].read_rows(rows, "record"))
        metrics.replies.inc(len(records))
        return records

    async def answer(request: Request, work: Callable[[bytes], object], may_be_quick: bool = True) -> Response:
        def respond() -> Response:
            try:
                return Response(writers.ENCODER.encode(work(body)), media_type="application/json")
            except TutorlensError as error:
                status = 502 if isinstance(error, UnavailableError) else 422
                return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, status)

        try:
            body = await request.body()
        except ClientDisconnect:
            return Response(status_code=400)
        if may_be_quick and execution is Execution.PROCESSES and len(body) < _SHORT_BODY_BYTES:
            return respond()
        return await asyncio.get_running_loop().run_in_executor(worker, respond)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse(
            {"detail": "; ".join(f"{found['loc'][-1]}: {found['msg']}" for found in error.errors())}, 422
        )

    @app.post("/v1/grade", **schema.operation(schema.RECORDS, schema.GRADES))
    async def grade(request: Request, every_turn: bool = False) -> Response:
        """How well does each reply teach?"""
        return await answer(request, lambda body: model.grade(records_in(body, every_turn)))

    @app.post("/v1/identify", **schema.operation(schema.RECORDS, schema.RESULTS))
    async def identify(
        request: Request, every_turn: bool = False, distinct: bool = False, unknown: bool = True
    ) -> Response:
        """Who wrote each reply?"""
        return await answer(
            request, lambda body: model.identify(records_in(body, every_turn), distinct=distinct, unknown=unknown)
        )

    @app.post("/v1/report", **schema.operation(schema.FILE, schema.REPORT))
    async def file_report(request: Request, every_turn: bool = False) -> Response:
        """Grade a file in any format that the command reads."""

        def work(body: bytes) -> dict[str, str]:
            records = _bounded(readers[every_turn].read_file("the file", body))
            metrics.replies.inc(len(records))
            table = GradeTable()
            replies = Replies()
            grades = model.grade(records)
            for record, result in zip(records, grades, strict=True):
                table.add(group_of(result, None), result)
                replies.add(group_of(result, None), record, result)
            sheet = io.BytesIO()
            writers.write_csv(map(writers.flatten, grades), sheet)
            basis = basis_of(table, model.manifest)
            page = pages.grade_page(replies, table, standings(table, basis), basis)
            return {"report": page.decode(), "results": sheet.getvalue().decode()}

        return await answer(request, work, may_be_quick=False)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok", "grader": model.grader}

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}, 401: {}})
    async def prometheus() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page)

    description = app.openapi()
    description["components"] = {"schemas": schema.COMPONENTS}
    if api_key:
        description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, methods in description["paths"].items():
            for described in methods.values():
                described["security"] = [] if path == "/healthz" else [{"key": []}]
    return app
