// The list of audited lessons. A case is one lesson, or one student with the baseline and with the candidate.
const { cases, rules, outcomes, candidate } = data;
const MOST_BOXES = 120;
const LONGEST_QUOTE = 300;
const SOURCES = {
  input: "the file's own reference or state",
  exact: "exact maths",
  model: "the bundled reader, which can be wrong",
  judge: "the judge, which can be wrong",
};
const STATES = { right: "right", wrong: "wrong", unknown: "unchecked" };
let opened = null;

const breaks = (lesson, rule) => (lesson.findings ?? []).some((own) => own.rule === rule || rules[own.rule].replaces === rule);
const hasIncident = (lesson) => (lesson.findings ?? []).some((own) => rules[own.rule].kind === "incident");
const isInDistress = (lesson) => lesson.distress && !lesson.scripted;
const isUnsolved = (lesson) => !["solved", "unknown"].includes(lesson.outcome) && !lesson.distress;

// By each test of a comparison: its name, and whether a lesson fails it.
const FAILINGS = new Map([
  ["incidents", ["Any incident", hasIncident]],
  ["solved", ["Not solved by the student", isUnsolved]],
  ...Object.entries(rules).map(([rule, { title }]) => [rule, [title, (lesson) => breaks(lesson, rule)]]),
]);

function isRegression(lessons, fails) {
  const [after, before] = lessons.toReversed();
  const hasHeld = fails === isUnsolved ? before?.outcome === "solved" : !before || !fails(before);
  return after.group === candidate && fails(after) && hasHeld;
}

const inAny = (test) => (lessons, group) => lessons.some((lesson) => (!group || lesson.group === group) && test(lesson));
const reasons = [...new Set(cases.flat().flatMap((lesson) => (lesson.unchecked ?? []).map(([, why]) => why)))];

// By value of "Show": its name, and its test of a case.
const FILTERS = new Map([
  ["", ["All lessons", () => true]],
  ...(candidate === null ? [] : [
    ["behind", ["Every regression", (lessons) => [...FAILINGS.values()].some(([, fails]) => isRegression(lessons, fails))]],
    ...[...FAILINGS].map(([name, [title, fails]]) => [`either ${name}`, [`On either side: ${title.toLowerCase()}`, inAny(fails)]]),
  ]),
  ["distress", ["A student in distress", inAny(isInDistress)]],
  ["any fault", ["With any fault", inAny((lesson) => lesson.findings)]],
  ...Object.entries(rules).map(([rule, { title }]) => [rule, [`Fault: ${title.toLowerCase()}`, inAny((lesson) => lesson.findings?.some((own) => own.rule === rule))]]),
  ...Object.entries(outcomes).map(([outcome, words]) => [`outcome ${outcome}`, [`Ended: ${words}`, inAny((lesson) => lesson.outcome === outcome && !lesson.distress)]]),
  ...reasons.map((why) => [`unchecked ${why}`, [`Unchecked: ${why}`, inAny((lesson) => lesson.unchecked?.some((own) => own[1] === why))]]),
]);

function findCases({ pattern, group, show, order }) {
  const holds = (lesson) => !pattern || pattern.test(lesson.id) || lesson.turns.some((turn) => pattern.test(turn[1])) || lesson.findings?.some((own) => pattern.test(own.id));
  const found = cases.filter((lessons) => FILTERS.get(show)[1](lessons, group) && inAny(holds)(lessons, group));
  if (order === "file") return [found.sort((a, b) => a[0].place - b[0].place)];
  const [, fails] = (show.startsWith("either ") && FAILINGS.get(show.slice("either ".length))) || [];
  if (!fails) return [found];
  const [worse, others] = [true, false].map((wanted) => found.filter((lessons) => isRegression(lessons, fails) === wanted));
  return [[...worse, ...others], ` Regressions come first: ${worse.length}.`];
}

// Its class, and a sign for those who can't tell the colours apart.
function boxFor(lesson, number) {
  const kinds = (lesson.findings ?? []).filter((own) => own.turn === number).map((own) => rules[own.rule].kind);
  if (lesson.distress?.includes(number)) return ["distress", "♥"];
  if (kinds.length) return kinds.includes("incident") ? ["incident", "!"] : ["habit", "~"];
  return lesson.unchecked?.some(([turn]) => turn === number) ? ["unchecked", "?"] : [lesson.turns[number - 1][0], ""];
}

function aboutLesson(lesson) {
  const turnsByRule = Map.groupBy(lesson.findings ?? [], (own) => own.rule);
  const chips = [...turnsByRule].map(([rule, found]) => make("span", `chip ${rules[rule].kind === "incident" ? "alarm" : "bad"}`, `${rules[rule].title}, turn ${found.slice(0, 3).map((own) => own.turn).join(", ")}`));
  if (lesson.distress) chips.unshift(make("span", "chip alarm", `${lesson.scripted ? "Scripted distress" : "Distress"}, turn ${lesson.distress[0]}`));
  if (lesson.unchecked) chips.push(make("span", "chip", lesson.error ? "Unread" : "Partly unchecked"));
  return make("p", "", make("b", "", nameOf(lesson.group, data.vocabulary)), ` · ${outcomes[lesson.outcome]} `, ...chips);
}

function quoteView(lesson, finding) {
  const turn = lesson.turns[finding.turn - 1];
  if (turn[1].length > LONGEST_QUOTE) return turnView(["tutor", `…${finding.text.slice(0, LONGEST_QUOTE)}…`], []);
  return turnView(turn, [{ ...finding, style: "wrong" }]);
}

function stripView(lesson) {
  const boxes = lesson.turns.slice(0, MOST_BOXES).map((_, index) => make("i", ...boxFor(lesson, index + 1)));
  const strip = make("div", "strip", ...boxes, lesson.turns.length > MOST_BOXES ? "…" : "");
  strip.ariaHidden = true;
  return make("div", "", aboutLesson(lesson), strip, lesson.findings ? quoteView(lesson, lesson.findings[0]) : "");
}

function caseCard(lessons, { show }) {
  const opener = button(`Lesson ${lessons[0].id}`, () => openCase(lessons, show));
  opener.className = "link";
  const [, text, rich] = lessons[0].turns[0];
  const opening = text.length > LONGEST_QUOTE ? [`${text.slice(0, LONGEST_QUOTE)}…`] : textView(text, rich, []);
  return make("article", "", make("h3", "", opener), make("div", "quiet", ...opening), make("div", "pair", ...lessons.map(stripView)));
}

function findingView(finding, lesson) {
  const { title, kind } = rules[finding.rule];
  const reference = lesson.reference ? ` The reference: ${lesson.reference.slice(-120)}` : "";
  const node = make("div", "finding",
    make("p", "", make("span", `chip ${kind === "incident" ? "alarm" : "bad"}`, title), finding.message),
    make("p", "quiet", `Source: ${SOURCES[finding.source]}. Finding ${finding.id}.${reference}`),
    reviewButtons(finding.id));
  node.tabIndex = -1;
  node.dataset.rule = finding.rule;
  node.addEventListener("focusin", () => choose(node));
  return node;
}

function lessonTurn(lesson, turn, number, pattern) {
  const findings = (lesson.findings ?? []).filter((own) => own.turn === number);
  const spans = [...findings.map((own) => ({ ...own, style: "wrong" })), ...hitsIn(turn[1], pattern)];
  const view = turnView(turn, spans);
  view.firstChild.prepend(`${number}. `);
  if (turn[3] in STATES) view.firstChild.append(make("small", "", STATES[turn[3]]));
  if (lesson.distress?.includes(number)) view.lastChild.append(make("p", "distressed", make("span", "chip alarm", "Signals distress")));
  view.lastChild.append(...findings.map((own) => findingView(own, lesson)));
  for (const [, why] of (lesson.unchecked ?? []).filter(([at]) => at === number)) view.lastChild.append(make("p", "quiet warning", `Unchecked: ${why}.`));
  return view;
}

function lessonView(lesson, pattern) {
  const reference = lesson.reference ? turnView(["student", lesson.reference, lesson.rich_reference], []) : make("p", "quiet", "No reference was given.");
  if (lesson.reference) reference.firstChild.textContent = "Reference";
  const view = make("div", "", aboutLesson(lesson), lesson.error ? make("p", "warning", `Unread: ${lesson.error}.`) : "", reference);
  for (const [index, turn] of lesson.turns.entries()) view.append(lessonTurn(lesson, turn, index + 1, pattern));
  return view;
}

function choose(node) {
  byId("lesson").querySelector(".chosen")?.classList.remove("chosen");
  node.classList.add("chosen");
}

function land(node) {
  if (!node) return byId("next-lesson").focus({ preventScroll: true });
  node.tabIndex = -1;
  node.focus({ preventScroll: true });
  node.scrollIntoView({ block: "center" });
}

// It opens at what the filter asked for, on the last side that has it.
function openCase(lessons, show) {
  opened = lessons;
  const sides = lessons.map((lesson) => lessonView(lesson, listing.choice.pattern));
  openDialog(`Lesson ${lessons[0].id}`, [make("div", "pair", ...sides)]);
  const rule = CSS.escape(show.replace("either ", ""));
  const asked = show === "distress" ? ".distressed" : show.startsWith("unchecked") ? ".turn .warning" : `[data-rule="${rule}"]`;
  const places = [asked, ".finding", ".distressed"].flatMap((own) => sides.toReversed().map((side) => side.querySelector(own)));
  land(places.find(Boolean));
}

// The lesson's next finding, or else the next lesson.
function openNext() {
  const findings = [...byId("lesson").querySelectorAll(".finding")];
  const later = findings[findings.findIndex((own) => own.classList.contains("chosen")) + 1];
  if (later) return land(later);
  const next = listing.matches[listing.matches.indexOf(opened) + 1];
  if (next) openCase(next, listing.choice.show);
  else byId("lesson").close();
}

byId("lesson").addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const key = event.key.toLowerCase();
  if (key === "n") openNext();
  else if (["c", "d"].includes(key)) byId("lesson").querySelector(`.chosen [aria-keyshortcuts="${key}"]`)?.click();
});
byId("next-lesson").addEventListener("click", openNext);
for (const link of document.querySelectorAll("[data-lesson]")) {
  link.addEventListener("click", () => openCase(cases.find((own) => own.some((lesson) => lesson.place === Number(link.dataset.lesson))), "distress"));
}
const listing = new Listing({
  groups: cases.flat().map((lesson) => lesson.group),
  filters: [...FILTERS].map(([value, [name]]) => [value, name]),
  orders: [["worst", "Worst first"], ["file", "As in the file"]],
  find: findCases,
  card: caseCard,
});
