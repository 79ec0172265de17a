"""Render a page that is one file: its style and its script are inside it."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from tutorlens.core.tasks import title_of
from tutorlens.formats.options import ReadLog
from tutorlens.formats.results import ENCODER
from tutorlens.reports.wording import counted, joined
from tutorlens.stats.groups import UNNAMED

ASSETS = Path(__file__).parent / "templates"


class Run(NamedTuple):
    """What a page says of its input."""

    files: str
    warnings: Sequence[str]
    # What the groups are, such as tutors or topics.
    by: str
    every_turn_control: str = "--every-turn"
    # How advice that names a flag is put.
    worded: Callable[[str], str] = str

    @classmethod
    def of(cls, files: Sequence[str], log: ReadLog, by: str | None = None, notes: Sequence[str] = ()) -> "Run":
        names = joined("standard input" if file == "-" else PurePath(file).name or file for file in files)
        return cls(names, [*log.warnings, *log.totals(), *notes], by or "tutor")


def script(*parts: str | Path) -> str:
    """After the parts that every page has. A bare name is one of the shared assets."""
    return "\n".join((ASSETS / part).read_text("utf-8") for part in ("basics.js", "dialogue.js", *parts))


def replies_script() -> str:
    return script("listing.js", "grades.js", "conversations.js", "replies.js")


def lessons_script() -> str:
    return script("listing.js", "reviews.js", "lessons.js")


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


def report(kind: str, code: str, run: Run, data: dict[str, Any], **context: Any) -> bytes:
    """`data` is for its script."""
    unnamed = "Unnamed tutor" if run.by == "tutor" else f"No {run.by}"
    data["vocabulary"] = data.get("vocabulary", {}) | {"unnamed": [UNNAMED, unnamed]}
    page = render(
        (ASSETS / f"{kind}.html").read_text("utf-8"),
        code,
        data=Markup(ENCODER.encode(data).decode().replace("<", "\\u003c")),
        run=run,
        named=lambda text: (text or UNNAMED).replace(UNNAMED, unnamed),
        **context,
    )
    return page.encode(errors="replace")
