"""Render a page that is one file: its style and its script are inside it."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from tutorlens.core.tasks import title_of
from tutorlens.reports.wording import counted

ASSETS = Path(__file__).parent / "templates"


def script(*parts: str | Path) -> str:
    """After the parts that every page has. A bare name is one of the shared assets."""
    return "\n".join((ASSETS / part).read_text("utf-8") for part in ("basics.js", "dialogue.js", *parts))


def script_hash(code: str) -> str:
    """What a page's policy calls its script."""
    return base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()


def render(template: str, code: str, **context: Any) -> str:
    """Everything is escaped, and the page's policy lets only its own script run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"percent": "{:.0%}".format, "number": "{:,}".format}
    environment.filters |= {"task_title": title_of, "counted": counted}
    style = Markup((ASSETS / "page.css").read_text("utf-8"))
    page = environment.from_string(template)
    return page.render(script=Markup(code), script_hash=script_hash(code), style=style, **context)
