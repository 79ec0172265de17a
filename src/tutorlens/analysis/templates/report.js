
// The reply browser. Only a page of replies is ever in the document.
const PAGE = 20;
const { tasks, histories, rows, regressions } = JSON.parse(byId("data").textContent);
const ranked = [...rows].sort((a, b) => !!a.inapplicable - !!b.inapplicable || a.score - b.score);
let matches = ranked, shown = 0, timer;

function card(...group) {
  const last = group.at(-1);
  return make("article", "",
    make("p", "quiet", `Dialogue ${last.id}, turn ${last.turn}`),
    historyView(histories[last.history], last.evidence ?? []),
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
  const inHistory = new Set(query ? Object.keys(histories).filter((key) => histories[key].some((turn) => has(turn[1]))) : []);
  const fits = (row) => !show || (/^\d+$/.test(show) ? row.labels[show] !== tasks[show][1] : row[show]);
  matches = ranked.filter((row) => (!group || row.group === group) && fits(row)
    && (!query || inHistory.has(row.history) || has(row.reply) || has(row.id)));
  if (byId("order").value < 0) matches.reverse();
  shown = 0;
  byId("replies").replaceChildren();
  showMore();
}

for (const name of [...new Set(rows.map((row) => row.group))].sort()) byId("group").add(new Option(name, name));
tasks.forEach(([title], index) => byId("show").add(new Option(`Falls short: ${title}`, index)));
byId("regressions")?.append(...regressions.map((pair) => card(...pair.map((index) => rows[index]))));
for (const id of ["group", "show", "order"]) byId(id).addEventListener("change", filter);
byId("search").addEventListener("input", () => { clearTimeout(timer); timer = setTimeout(filter, 120); });
byId("more").addEventListener("click", showMore);
filter();
