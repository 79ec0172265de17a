"""`serve`."""

from typing import Annotated

from typer import Option

from tutorlens.cli import options as shared
from tutorlens.core.errors import require_extra


def serve(
    host: Annotated[str, Option(help="Any address but loopback needs an API key.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    model_name: shared.ModelName = "fast",
    api_key: Annotated[
        str | None, Option(envvar="TUTORLENS_API_KEY", help="Clients send it as a bearer token.")
    ] = None,
    rubric: shared.RubricFile = None,
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """HTTP API and web page."""
    require_extra("serve", "fastapi", "uvicorn", "prometheus_client")
    from tutorlens.web.run import run

    run(shared.load_model(model_name, rubric, max_calls, concurrency), host, port, api_key)
