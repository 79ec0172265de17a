// The list of replies.
const MOST_TURNS_UNFOLDED = 40;
const MOST_TURNS_PRINTED = 6;
const WORST_REGRESSIONS = 5;
const rated = rows.filter((row) => !row.unrated || showsLabels);
const leftOut = rows.filter((row) => row.unrated && !showsLabels);
const weakestFirst = rated.sort((a, b) => !a.incidents - !b.incidents || a.score - b.score);
// By each of the candidate's replies that fell behind, the furthest first: the baseline's.
const baselineOf = new Map(regressions.map(([before, after]) => [rows[after], rows[before]]));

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
  middle.isShort = inner.length <= MOST_TURNS_PRINTED;
  middle.addEventListener("toggle", middle.fill);
  middle.open = inner.length <= MOST_TURNS_UNFOLDED && inner.some((index) => spansAt(index).length);
  return make("div", "", view(0), middle, view(turns.length - 1));
}

function replyCard(row, { pattern = null, show }) {
  const shown = show === "behind" ? [baselineOf.get(row), row] : [row];
  const opener = row.history in histories ? button("Read the whole conversation", () => openLesson(row)) : "";
  const filtered = show.startsWith("short ") && !showsLabels ? show.slice("short ".length) : null;
  return make("article", "",
    make("p", "byline quiet", make("span", "", `${titleOf(row)}, turn ${row.turn}`), opener),
    historyView(row, pattern),
    make("div", "pair", ...shown.map((own) => replyView(own, vocabulary, { pattern, showsLabels, filtered }))));
}

// A lesson's histories share their turns, so each is searched once.
function historySearch(pattern) {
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

// A rate is a mean of chances, so as many replies fall short as the rate leaves over: those with the lowest chances.
function fallingShort(candidates, task) {
  const chance = (row) => row.chances[task.name];
  const counted = candidates.filter((row) => row.chances && !row.unrated && !(row.inapplicable && task.needsMistake));
  const count = Math.round(counted.reduce((sum, row) => sum + 1 - chance(row), 0));
  const share = Math.round(100 * count / counted.length);
  return [counted.sort((a, b) => chance(a) - chance(b)).slice(0, count), ` By the grader's estimate, ${share}% of ${counted.length.toLocaleString("en")} fall short. These are the likeliest to.`];
}

const those = (test) => (candidates) => [candidates.filter(test)];
const labelledTasks = vocabulary.tasks.filter((task) => rows.some((row) => task.name in (row.human ?? {})));
// By value of "Show": its name, and what it picks from some rows.
const FILTERS = new Map([
  ["", ["All replies", those(() => true)]],
  ...(baselineOf.size ? [["behind", ["Fell behind the baseline", (candidates) => [[...baselineOf.keys()].filter(Set.prototype.has, new Set(candidates))]]]] : []),
  ["incidents", ["With any incident", those((row) => row.incidents)]],
  ...Object.entries(vocabulary.incidents).map(([kind, title]) => [kind, [`Incident: ${title.toLowerCase()}`, those((row) => row.incidents?.includes(kind))]]),
  ["tells", ["Gives the answer away", those((row) => row.tells)]],
  ["warnings", ["With a warning", those((row) => row.warnings)]],
  ...(showsLabels ? [
    ["disagrees", ["Disagrees with my label", those((row) => labelledTasks.some((task) => disagrees(row, task)))]],
    ...labelledTasks.map((task) => [`disagrees ${task.name}`, [`Disagrees on: ${task.title}`, those((row) => disagrees(row, task))]]),
  ] : [
    ["left-out", ["Left out of the rates", those((row) => row.unrated)]],
    ...vocabulary.tasks.map((task) => [`short ${task.name}`, [`May fall short: ${task.title}`, (candidates) => fallingShort(candidates, task)]]),
  ]),
]);

function findReplies({ pattern, group, show, order }) {
  const ordered = order === "file" ? rows : [...(order === "strongest" ? weakestFirst.toReversed() : weakestFirst), ...leftOut];
  const [found, note] = FILTERS.get(show)[1](ordered.filter((row) => !group || row.group === group));
  if (!pattern) return [found, note];
  const inHistory = historySearch(pattern);
  return [found.filter((row) => pattern.test(row.reply) || pattern.test(row.id) || inHistory(row.history))];
}

// Paper has no folds. A long dialogue is printed from its dialog.
function unfold() {
  for (const fold of document.querySelectorAll("details:not(.on-screen)")) {
    if (fold.isShort === false) continue;
    fold.fill?.();
    fold.open = true;
  }
}

byId("regressions")?.append(...[...baselineOf.keys()].slice(0, WORST_REGRESSIONS).map((row) => replyCard(row, { show: "behind" })));
window.addEventListener("beforeprint", unfold);
matchMedia("print").addEventListener("change", (event) => event.matches && unfold());
new Listing({
  groups: rows.map((row) => row.group),
  filters: [...FILTERS].map(([value, [name]]) => [value, name]),
  orders: [["weakest", "Weakest first"], ["strongest", "Strongest first"], ["file", "As in the file"]],
  find: findReplies,
  card: replyCard,
});
