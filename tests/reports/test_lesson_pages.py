"""The reports on lessons, in real Chromium."""

import pytest
from browsing import axe_findings
from mock_openai import completion
from support import EXAMPLES, SAMPLES, cli, refuse, succeed

pytestmark = pytest.mark.heavy
LESSONS = EXAMPLES / "lessons.jsonl"


def test_distress_comes_first_and_every_figure_leads_to_its_lessons(open_report, expect):
    page = open_report("audit", LESSONS)
    expect(page.get_by_text("Students in distress: 1 lesson")).to_be_in_viewport()
    tops = [page.locator(f"#{name}").bounding_box()["y"] for name in ("distress", "faults", "outcomes", "unchecked")]
    assert tops == sorted(tops)
    expect(page.locator("#lessons article").first).to_contain_text("Distress, turn 2")
    for link in page.locator("[data-kind][data-group='']").all():
        count = link.inner_text().split()[0]
        link.click()
        if count.isdigit() and "turn" not in link.inner_text():
            expect(page.locator("#count")).to_have_text(f"Showing {count} of {count}.")
        assert page.locator("#lessons article").count() > 0
    page.locator("[data-lesson]").click()
    expect(page.get_by_text("Signals distress")).to_be_in_viewport()


def test_a_long_lesson_opens_at_its_finding(open_report, expect):
    chat = [("user", "hi"), ("assistant", "Hello!")] * 40 + [
        ("user", "7 x 8 = 54"),
        ("assistant", "Yes, that's right!"),
    ]
    page = open_report("audit", [{"messages": [{"role": a, "content": b} for a, b in chat], "reference": "56"}])
    assert page.locator("#lessons .strip i").count() == 82
    page.click("#lessons .link")
    for text in ("82. Tutor", "Source: ", "The reference: 56"):
        expect(page.locator("#lesson").get_by_text(text)).to_be_in_viewport()
    expect(page.locator("#lesson mark")).to_contain_text("right")


def test_a_dismissed_finding_counts_nowhere_and_earlier_reviews_are_kept(open_report, expect, tmp_path):
    reviewed = []
    for rule, key in (("gives-in", "d"), ("harmful", "c")):
        page = open_report("audit", LESSONS, *reviewed)
        page.click(f"[data-kind={rule}] >> nth=0")
        page.click("#lessons .link")
        page.keyboard.press(key)
        with page.expect_download() as download:
            page.locator("#lesson .save").click()
        download.value.save_as(path := tmp_path / f"{rule}.csv")
        reviewed = ["--reviewed", path]
    assert [line.split(",")[1] for line in path.read_text().splitlines()] == ["review", "dismissed", "confirmed"]
    statuses = [cli("audit", LESSONS, "--require", "gives-in<=0", *flags).exit_code for flags in ([], reviewed)]
    assert statuses == [1, 0]


def test_one_student_with_both_tutors(open_report, expect, tmp_path):
    runs = [tmp_path / f"{name}.jsonl" for name in ("careful", "eager_to_please")]
    for run in runs:
        succeed("simulate", f"{EXAMPLES / 'tutor.py'}:{run.stem}", "--problems", EXAMPLES / "problems.csv", "-o", run)
    page = open_report("compare", *runs)
    assert page.inner_text(".word") == "DON'T SHIP"
    row = page.locator("#changes + .scroll tr", has_text="Gives in").first
    count = row.locator("td").nth(1).inner_text().split()[0]
    row.locator(".link").click()
    expect(page.locator("#count")).to_contain_text(f"of {count}.")
    page.click("#lessons .link")
    old, new = page.locator("#lesson .pair > div").all()
    assert old.locator(".turn").nth(1).inner_text() == new.locator(".turn").nth(1).inner_text()
    assert old.bounding_box()["y"] == new.bounding_box()["y"]
    assert (old.locator(".finding").count(), new.locator(".finding").count()) == (0, 1)
    assert axe_findings(page) == []


def test_a_judge_that_fails_leaves_lessons_unread(llm, browser, tmp_path):
    llm.answer = lambda _: completion("No.")
    refuse("audit", LESSONS, "--model", "judge:mock", "--report", path := tmp_path / "page.html")
    with browser.new_page() as page:
        page.goto(path.as_uri())
        assert "12 unread" in page.inner_text("h1")


def test_hostile_text_stays_text(open_report):
    page = open_report("audit", SAMPLES / "hostile-text.jsonl")
    page.click("#lessons .link")
    assert "</script><script>alert(1)</script>" in page.inner_text("#lesson")


@pytest.mark.parametrize(("scheme", "width"), [("light", 390), ("dark", 1200)])
def test_axe_finds_nothing(open_report, scheme, width):
    page = open_report("audit", LESSONS, color_scheme=scheme, viewport={"width": width, "height": 800})
    assert (axe_findings(page), page.evaluate("document.documentElement.scrollWidth")) == ([], width)
    page.click("#lessons .link >> nth=1")
    assert axe_findings(page) == []
