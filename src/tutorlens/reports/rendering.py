"""Render a page that is one file: its style and its script are inside it."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from tutorlens.core.tasks import title_of

ASSETS = Path(__file__).parent / "templates"


def _code(script: str) -> str:
    return (ASSETS / "dialogue.js").read_text("utf-8") + script


def script_hash(script: str | None = None) -> str:
    """What a page's policy calls its script; by default, the report's."""
    code = _code(script or (ASSETS / "report.js").read_text("utf-8"))
    return base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()


def render(template: str, script: str, **context: Any) -> str:
    """Everything is escaped, and the page's policy lets only its own script run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"percent": lambda value: f"{value:.0%}", "points": lambda value: f"{100 * value:+.1f}"}
    environment.filters["task_title"] = title_of
    style = Markup((ASSETS / "page.css").read_text("utf-8"))
    page = environment.from_string(template)
    return page.render(script=Markup(_code(script)), script_hash=script_hash(script), style=style, **context)
