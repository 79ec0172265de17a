// Reads dropped files as the controls say, and shows their report.
const MOST_BYTES = 15_900_000;
const reviewing = new Requests("page/review", usesJudge ? 3600 : 600, { status: byId("file-status"), trouble: byId("file-trouble"), outcome: byId("outcome") });
const columnPickers = [...document.querySelectorAll("[data-field]")];
let files = [];
let choices = {};
// What the report's frame last said of its findings.
let reviewed = { reviews: [], hasUnsaved: false };

const fileNames = () => files.map((file) => file.name).join(", ");

function fill(select, blank, values, chosen) {
  const name = (value) => (value === "(none)" ? "Unnamed" : value);
  select.replaceChildren(new Option(blank, ""), ...values.map((value) => new Option(name(value), value)));
  select.value = values.includes(chosen) ? chosen : "";
}

function comparePair(pair) {
  choices.pair = pair;
  byId("baseline").focus();
  review();
}

// Neither the order of the files nor their names say which is the old one.
function askForBaseline(groups) {
  byId("which").hidden = groups.length !== 2 || Boolean(choices.pair);
  const answers = groups.slice(0, 2).flatMap((name, index) => [button(name, () => comparePair([name, groups[1 - index]])), " "]);
  byId("which").replaceChildren("To compare them: which is the baseline, the one that you have now? ", ...answers);
}

function showChoices(answer) {
  const columns = answer.columns ?? [];
  for (const picker of columnPickers) {
    const found = answer.fields?.[picker.dataset.field];
    fill(picker, found ? `Found: ${found}` : "None", columns, choices.columns?.[picker.dataset.field]?.[0]);
  }
  fill(byId("rows"), "None", choices.rows ? [choices.rows] : columns, choices.rows);
  fill(byId("by"), "Tutor", answer.groupings ?? [], choices.by);
  const pair = answer.pair?.length ? answer.pair : choices.pair ?? [];
  fill(byId("baseline"), "No comparison", answer.groups ?? [], pair[0]);
  fill(byId("candidate"), "No comparison", answer.groups ?? [], pair[1]);
  showSpeakers(byId("file-speakers"), Object.entries(answer.speakers ?? {}), answer.problem);
  showBoxes(byId("tutor-columns"), columns.map((name) => [name, choices.replies?.includes(name) ?? false]));
  if (answer.turns) byId("turns").value = answer.turns;
  byId("swap").hidden = !answer.pair?.length;
  askForBaseline(answer.groups ?? []);
  byId("reading").replaceChildren(...(answer.lines ?? []).map((line) => make("li", "", line)));
  byId("columns").open ||= /“(?!Who|Skip)/.test(answer.problem ?? "");
  byId("choices").hidden = false;
}

function offer(id, text, type) {
  URL.revokeObjectURL(byId(id).href);
  byId(id).href = URL.createObjectURL(new Blob([text], { type }));
}

// A new frame each time: one that is given its text while hidden stays blank.
function showReport(answer) {
  offer("download-results", answer.results, "text/csv");
  for (const id of ["open-report", "download-report"]) offer(id, answer.report, "text/html");
  const frame = Object.assign(make("iframe"), { id: "report", title: "Report", sandbox: "allow-scripts allow-downloads", srcdoc: answer.report });
  frame.addEventListener("load", () => frame.contentWindow.postMessage(reviewed, "*"));
  byId("frame").replaceChildren(frame);
  const isHalfChosen = !answer.pair.length && choices.pair?.some(Boolean);
  byId("file-status").textContent = `${answer.turns === "lessons" ? "Audited" : "Graded"} ${fileNames()}.${isHalfChosen ? " To compare, choose a baseline and a different candidate." : ""}`;
}

async function review() {
  reviewing.pending(`Grading ${fileNames()}…`);
  const line = JSON.stringify({ ...choices, files: files.map((file) => [file.name.toWellFormed(), file.content.byteLength]) });
  const answer = await reviewing.send(new Blob([line, "\n", ...files.map((file) => file.content)]), fileNames(), review);
  if (!answer) return;
  showChoices(answer);
  if (!answer.problem) showReport(answer);
}

function nameAmong(chosen, index) {
  const { name } = chosen[index];
  const earlier = chosen.slice(0, index).filter((file) => file.name === name).length;
  return earlier ? `${name} (${earlier + 1})` : name;
}

// The bytes are kept, since the browser won't read a file again once it has changed on disk.
async function take(chosen) {
  if (!chosen.length) return;
  const names = chosen.map((file) => file.name).join(", ");
  reviewing.pending(`Reading ${names}…`);
  byId("choices").hidden = byId("which").hidden = true;
  if (chosen.reduce((sum, file) => sum + file.size, 0) > MOST_BYTES) return reviewing.fail(`${names}: over 16 MB, the most that this page takes at one time. Choose a part.`);
  const isSameAgain = names === fileNames() && choices.columns;
  try {
    files = await Promise.all(chosen.map(async (file, index) => ({ name: nameAmong(chosen, index), content: await file.arrayBuffer() })));
  } catch {
    return reviewing.fail(`${names}: can't be opened. Choose files, not a folder.`);
  }
  // A mended file keeps its columns. Another of the same name may have other speakers.
  choices = isSameAgain ? { ...choices, tutor_speakers: [], pair: undefined } : {};
  if (!isSameAgain) {
    byId("choices").reset();
    byId("columns").open = false;
  }
  review();
}

function choose({ target }) {
  choices.columns ??= {};
  const { field } = target.dataset;
  // An earlier choice still holds for a file that lacks the new one's column.
  if (field) choices.columns[field] = target.value ? [target.value, ...(choices.columns[field] ?? [])] : [];
  choices.rows = byId("rows").value || null;
  if (target.id === "turns") choices.turns = target.value;
  choices.replies = tickedIn(byId("tutor-columns"));
  choices.skip_bad_rows = byId("skip").checked;
  choices.by = byId("by").value || null;
  if (byId("file-speakers").contains(target)) choices.tutor_speakers = tickedIn(byId("file-speakers"));
  if (["baseline", "candidate"].includes(target.id)) choices.pair = target.value ? [byId("baseline").value, byId("candidate").value] : [];
  if (target.id === "by" || field === "tutor" || byId("tutor-columns").contains(target)) delete choices.pair;
  review();
}

byId("choices").addEventListener("change", choose);
byId("swap").addEventListener("click", () => comparePair(choices.pair.toReversed()));
byId("to-report").addEventListener("click", () => byId("report")?.focus());
window.addEventListener("message", (event) => {
  if (event.source === byId("report")?.contentWindow) reviewed = event.data;
});
window.addEventListener("beforeunload", (event) => reviewed.hasUnsaved && event.preventDefault());
byId("file").addEventListener("change", ({ target }) => {
  take([...target.files]);
  target.value = "";
});
for (const name of ["dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (name === "drop") take([...event.dataTransfer.files]);
  });
}
