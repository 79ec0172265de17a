"""Helpers for tests in real Chromium."""

from support import ROOT

AXE = ROOT / "tests/tools/node_modules/axe-core/axe.min.js"


def watch(page, allowed):
    """A list that fills with the page's errors, dialogs and requests to anywhere else."""
    faults = []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith((allowed, "data:", "blob:")) or faults.append(request.url)
    )
    return faults


def axe_findings(page):
    page.evaluate(AXE.read_text("utf-8"))
    found = page.evaluate("axe.run({ iframes: false })")["violations"]
    return [(own["id"], own["nodes"][0]["html"]) for own in found]


def is_drawn(locator):
    """Whether it has any ink. A blank frame has its text in the DOM all the same."""
    import io

    from PIL import Image

    darkest, lightest = Image.open(io.BytesIO(locator.screenshot())).convert("L").getextrema()
    return lightest - darkest > 150
