"""The routes."""

import io
from collections.abc import Callable
from pathlib import Path

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tutorlens.core.errors import RowError, TutorlensError, UnavailableError
from tutorlens.core.records import Record
from tutorlens.formats import json_rows
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.reader import Reader
from tutorlens.formats.results import ENCODER
from tutorlens.formats.source import UNICODE, Source
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Remote
from tutorlens.reports import definitions, rendering
from tutorlens.running.basis import questions_of
from tutorlens.stats.groups import Grouping
from tutorlens.version import __version__
from tutorlens.web import advice, reporting, reviewing, schema, trying, uploads
from tutorlens.web.guard import MOST_IN_FLIGHT, Guard, Metrics
from tutorlens.web.jobs import ClientGoneError, Job, Jobs

_HERE = Path(__file__).parent
_CLIENT_GONE = 499


def _page(model: Model, needs_key: bool) -> str:
    template = (_HERE / "page.html").read_text("utf-8")
    script = rendering.script("grades.js", _HERE / "page.js", _HERE / "trying.js", _HERE / "reviewing.js")
    return rendering.render(
        template,
        script,
        report_hashes=map(rendering.script_hash, (rendering.replies_script(), rendering.lessons_script())),
        vocabulary=definitions.for_script(model.tasks, questions_of(model.manifest)),
        fields=advice.FIELDS,
        grader=model.grader,
        judge=model.predictor.destination if isinstance(model.predictor, Remote) else None,
        needs_key=needs_key,
    )


def _records_in(body: bytes, reader: Reader, job: Job) -> list[Record]:
    job.expect(len(body))
    source = Source("the body", body, io.BytesIO(body), path=None)
    try:
        rows = json_rows.parse("".join(source.lines(UNICODE)))
    except RowError as error:
        raise TutorlensError(f"the body: {error}") from None
    if not isinstance(rows, list):
        raise TutorlensError('the body must be a list of records, such as [{"history": ..., "reply": ...}].')
    return job.read(reader.read_rows(rows, "record"))


def create_app(model: Model, api_key: str | None = None, most_in_flight: int = MOST_IN_FLIGHT) -> FastAPI:
    # The interactive docs pages are off, since they load their scripts from other sites.
    app = FastAPI(title="tutorlens", version=__version__, docs_url=None, redoc_url=None)
    metrics = Metrics()
    page = _page(model, api_key is not None)
    jobs = Jobs(model, most_in_flight)
    readers = {own: Reader(ReadOptions(every_turn=own), is_quiet=True) for own in (False, True)}
    lesson_reader = Reader(ReadOptions().for_lessons(), is_quiet=True)
    app.add_middleware(Guard, api_key=api_key, metrics=metrics, most_in_flight=most_in_flight)

    async def answer(request: Request, work: Callable[[bytes, Job], object]) -> Response:
        body = await request.body()

        def respond(job: Job) -> Response:
            content = ENCODER.encode(work(body, job))
            metrics.replies.inc(job.replies)
            return Response(content, media_type="application/json")

        try:
            return await jobs.run(respond, request.receive)
        except ClientGoneError:
            return Response(status_code=_CLIENT_GONE)
        except (TutorlensError, msgspec.DecodeError) as error:
            status = 502 if isinstance(error, UnavailableError) else 422
            return JSONResponse({"detail": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse(
            {"detail": "; ".join(f"{found['loc'][-1]}: {found['msg']}" for found in error.errors())}, 422
        )

    @app.post("/v1/audit", **schema.operation(schema.RECORDS, schema.AUDITS))
    async def audit(request: Request) -> Response:
        """What went wrong in these lessons, and how did they end?"""
        return await answer(request, lambda body, job: list(job.audit(_records_in(body, lesson_reader, job))))

    @app.post("/v1/grade", **schema.operation(schema.RECORDS, schema.GRADES))
    async def grade(request: Request, every_turn: bool = False) -> Response:
        """How well does each reply teach?"""
        return await answer(request, lambda body, job: list(job.grade(_records_in(body, readers[every_turn], job))))

    @app.post("/v1/identify", **schema.operation(schema.RECORDS, schema.RESULTS))
    async def identify(
        request: Request, every_turn: bool = False, distinct: bool = False, unknown: bool = True
    ) -> Response:
        """Who wrote each reply?"""

        def work(body: bytes, job: Job) -> object:
            records = _records_in(body, readers[every_turn], job)
            return model.identify(job.paced(records), distinct=distinct, unknown=unknown)

        return await answer(request, work)

    @app.post("/v1/report", **schema.operation(schema.FILE, schema.REPORT))
    async def file_report(request: Request, every_turn: bool = False) -> Response:
        """Grade a file in any format that the command reads."""

        def work(body: bytes, job: Job) -> object:
            reader = Reader(ReadOptions(every_turn=every_turn), is_quiet=True)
            records = job.read(uploads.records_in("the file", body, reader, job))
            return reporting.of_replies(records, model, job, rendering.Run.of(["the file"], reader.log), Grouping())

        return await answer(request, work)

    # The page's own routes are no part of the API.
    @app.post("/page/try", include_in_schema=False)
    async def try_replies(request: Request) -> Response:
        return await answer(request, lambda body, job: trying.answer(msgspec.json.decode(body, type=trying.Typed), job))

    @app.post("/page/review", include_in_schema=False)
    async def review(request: Request) -> Response:
        return await answer(request, lambda body, job: reviewing.answer(body, model, job))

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
