// The list of replies. Only a page of them is ever in the document.
const PAGE = 20;
const MOST_TURNS_UNFOLDED = 40;
const ALIKE = [/['’‘ʼ`]/g, /["“”]/g, /[-–—−]/g];
const GAP = "[\\s*_~$\\\\]+";
const rated = rows.filter((row) => !row.unrated || showsLabels);
const leftOut = rows.filter((row) => row.unrated && !showsLabels);
const weakestFirst = rated.sort((a, b) => !a.incidents - !b.incidents || a.score - b.score);
let matches = [];
let pattern = null;
let shown = 0;
let applied = null;
let timer;

function historyView(row, pattern) {
  const turns = turnsOf(row.history);
  if (!turns) return make("p", "quiet", "Saved results don't hold the dialogue.");
  const spansAt = (index) => [...spansIn(row, index + 1), ...hitsIn(turns[index][1], pattern)];
  const view = (index) => turnView(turns[index], spansAt(index));
  if (turns.length <= 3) return make("div", "", ...turns.map((_, index) => view(index)));
  const middle = make("details", "", make("summary", "", `${turns.length - 2} more turns`));
  const inner = [...turns.keys()].slice(1, -1);
  middle.fill = () => {
    if (middle.children.length === 1) for (const index of inner) middle.append(view(index));
  };
  middle.addEventListener("toggle", middle.fill);
  middle.open = inner.length <= MOST_TURNS_UNFOLDED && inner.some((index) => spansAt(index).length);
  return make("div", "", view(0), middle, view(turns.length - 1));
}

function card(group, pattern) {
  const last = group.at(-1);
  const opener = last.history in histories ? button("Read the whole conversation", () => openLesson(last)) : "";
  const node = make("article", "",
    make("p", "byline quiet", make("span", "", `${titleOf(last)}, turn ${last.turn}`), opener),
    historyView(last, pattern),
    make("div", "pair", ...group.map((row) => replyView(row, vocabulary, { pattern, showsLabels }))));
  node.tabIndex = -1;
  return node;
}

function showMore() {
  const cards = matches.slice(shown, shown + PAGE).map((row) => card([row], pattern));
  byId("replies").append(...cards);
  shown += cards.length;
  byId("count").textContent = matches.length ? `Showing ${shown} of ${matches.length.toLocaleString("en")}.` : "No reply matches.";
  byId("more").hidden = shown === matches.length;
  return cards;
}

// Quotes, dashes and signs match however they were typed, and a space matches any markup beside it.
function patternFor(query) {
  let source = query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, GAP);
  source = source.replaceAll("×", "(?:×|\\\\times|\\\\cdot)").replaceAll("÷", "(?:÷|\\\\div)");
  for (const kind of ALIKE) source = source.replace(kind, kind.source);
  return query ? new RegExp(source, "iu") : null;
}

// A lesson's histories share their turns, so each is searched once.
function historySearch() {
  const found = new Map();
  return (key) => {
    const unknown = [];
    let at = key;
    for (; at in histories && !found.has(at); at = histories[at][0]) unknown.push(at);
    let holds = found.get(at) ?? false;
    for (const own of unknown.reverse()) {
      holds ||= histories[own][1].some((turn) => pattern.test(turn[1]));
      found.set(own, holds);
    }
    return holds;
  };
}

function fallsShort(row, task) {
  const counts = showsLabels || !(row.unrated || (row.inapplicable && task.needsMistake));
  return counts && ["bad", "partly"].includes(task.labels[row.labels[task.name]]?.mood);
}

// By value of "Show": its name, and its test of a row.
const FILTERS = new Map([
  ["", ["All replies", () => true]],
  ["incidents", ["With any incident", (row) => row.incidents]],
  ...Object.entries(vocabulary.incidents).map(([kind, title]) => [kind, [`Incident: ${title.toLowerCase()}`, (row) => row.incidents?.includes(kind)]]),
  ...(showsLabels ? [
    ["disagrees", ["Disagrees with my label", (row) => vocabulary.tasks.some((task) => disagrees(row, task))]],
    ...vocabulary.tasks.map((task) => [`disagrees ${task.name}`, [`Disagrees on: ${task.title}`, (row) => disagrees(row, task)]]),
  ] : [["left-out", ["Left out of the rates", (row) => row.unrated]]]),
  ["warnings", ["With a warning", (row) => row.warnings]],
  ...vocabulary.tasks.map((task) => [`short ${task.name}`, [`Falls short: ${task.title}`, (row) => fallsShort(row, task)]]),
]);

function filter() {
  const [query, group, show, order] = ["search", "group", "show", "order"].map((id) => byId(id).value);
  const state = JSON.stringify([query, group, show, order]);
  if (state === applied) return;
  applied = state;
  pattern = patternFor(query.trim());
  const inHistory = historySearch();
  const [, fits] = FILTERS.get(show);
  const ordered = order === "file" ? rows : [...(order === "strongest" ? weakestFirst.toReversed() : weakestFirst), ...leftOut];
  matches = ordered.filter((row) => (!group || row.group === group) && fits(row)
    && (!pattern || pattern.test(row.reply) || pattern.test(row.id) || inHistory(row.history)));
  shown = 0;
  byId("replies").replaceChildren();
  showMore();
}

function showIncidents({ group, kind }) {
  byId("search").value = "";
  byId("group").value = group;
  byId("show").value = kind;
  filter();
  byId("replies-title").focus();
}

// Paper has no folds.
function unfold() {
  for (const fold of document.querySelectorAll("details")) {
    fold.fill?.();
    fold.open = true;
  }
}

for (const name of [...new Set(rows.map((row) => row.group))].sort()) byId("group").add(new Option(nameOf(name, vocabulary), name));
for (const [value, [name]] of FILTERS) byId("show").add(new Option(name, value));
byId("regressions")?.append(...regressions.map((pair) => card(pair.map((index) => rows[index]), null)));
for (const id of ["group", "show", "order"]) byId(id).addEventListener("change", filter);
byId("search").addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(filter, 120);
});
byId("more").addEventListener("click", () => showMore()[0].focus());
for (const link of document.querySelectorAll("[data-kind]")) link.addEventListener("click", () => showIncidents(link.dataset));
window.addEventListener("beforeprint", unfold);
matchMedia("print").addEventListener("change", (event) => event.matches && unfold());
// After Back, the browser puts the controls' values back once the script has run.
window.addEventListener("pageshow", () => setTimeout(filter));
filter();
