
// The reply browser. Only a page of replies is ever in the document.
const PAGE = 20;
const { tasks, histories, rows, regressions } = JSON.parse(byId("data").textContent);
const ranked = [...rows].sort((a, b) => !!a.unrated - !!b.unrated || a.score - b.score);
let matches = ranked, shown = 0, timer;

// A history is [the one it continues, its further turns].
function turnsOf(key) {
  if (!(key in histories)) return null;
  const parts = [];
  for (let at = key; at !== null; at = histories[at][0]) parts.push(histories[at][1]);
  return parts.reverse().flat();
}

function card(...group) {
  const last = group.at(-1);
  return make("article", "",
    make("p", "quiet", `Dialogue ${last.id}, turn ${last.turn}`),
    historyView(turnsOf(last.history), last.evidence ?? []),
    make("div", "pair", ...group.map((row) => replyView(row, tasks))));
}

function showMore() {
  byId("replies").append(...matches.slice(shown, shown + PAGE).map((row) => card(row)));
  shown = Math.min(shown + PAGE, matches.length);
  byId("count").textContent = `Showing ${shown} of ${matches.length.toLocaleString("en")}. Highlighted: the step that a reply seems to be about.`;
  byId("more").hidden = shown === matches.length;
}

function filter() {
  const query = byId("search").value.trim().toLowerCase(), group = byId("group").value, show = byId("show").value;
  const has = (text) => text.toLowerCase().includes(query);
  const found = new Map();
  const inHistory = (key) => {
    const unknown = [];
    let at = key;
    for (; at in histories && !found.has(at); at = histories[at][0]) unknown.push(at);
    let holds = found.get(at) ?? false;
    for (const own of unknown.reverse()) {
      holds ||= histories[own][1].some((turn) => has(turn[1]));
      found.set(own, holds);
    }
    return holds;
  };
  const fits = (row) => !show || (/^\d+$/.test(show) ? row.labels[tasks[show][0]] !== tasks[show][2] : row[show]);
  matches = ranked.filter((row) => (!group || row.group === group) && fits(row)
    && (!query || inHistory(row.history) || has(row.reply) || has(row.id)));
  if (byId("order").value < 0) matches.reverse();
  shown = 0;
  byId("replies").replaceChildren();
  showMore();
}

for (const name of [...new Set(rows.map((row) => row.group))].sort()) byId("group").add(new Option(name, name));
tasks.forEach(([, title], index) => byId("show").add(new Option(`Falls short: ${title}`, index)));
byId("regressions")?.append(...regressions.map((pair) => card(...pair.map((index) => rows[index]))));
for (const id of ["group", "show", "order"]) byId(id).addEventListener("change", filter);
byId("search").addEventListener("input", () => { clearTimeout(timer); timer = setTimeout(filter, 120); });
byId("more").addEventListener("click", showMore);
filter();
