
// Grades as you type, and a report for a dropped file.
const tasks = JSON.parse(byId("tasks").textContent);
const latest = { grade: 0, report: 0 };
let timer;

// Resolves to null if a newer request of the same kind has been sent since.
async function post(route, body, status) {
  const ticket = ++latest[route], key = byId("key").value;
  try {
    const response = await fetch(`v1/${route}`, { method: "POST", body, headers: key ? { Authorization: `Bearer ${key}` } : {} });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.detail);
    return ticket === latest[route] ? answer : null;
  } catch (error) {
    if (ticket === latest[route]) {
      status.textContent = `Can't grade this: ${error.message}`;
      if (route === "grade") byId("grades").replaceChildren();
    }
    return null;
  }
}

function gradeCard(result, name) {
  const evidence = result.evidence.map((span) => [span.source, span.turn, span.start, span.end, span.kind, span.message]);
  const row = {
    group: `Reply ${name}`, reply: result.reply, score: result.score, inapplicable: !result.applicable, incidents: result.incidents,
    labels: Object.fromEntries(Object.entries(result.predictions).map(([task, found]) => [task, found.label])),
    evidence: evidence.filter((span) => span[0] === "reply"),
    warnings: result.warnings.map((warning) => warning.message),
  };
  const quoted = result.evidence.filter((span) => span.source === "history").map((span) =>
    make("p", "quiet", make("mark", span.kind === "step" ? "" : "wrong", span.text), ` ${span.message}`));
  return make("article", "", replyView(row, tasks), ...quoted);
}

async function gradeReplies() {
  const shared = { history: byId("history").value, reference: byId("reference").value };
  const records = ["reply-a", "reply-b"].map((id) => ({ ...shared, reply: byId(id).value }));
  const results = await post("grade", JSON.stringify(records), byId("verdict"));
  if (!results) return;
  const gap = results[0].score - results[1].score;
  byId("verdict").replaceChildren(make("b", "", Math.abs(gap) < 0.05 ? "Too close to call." : `Reply ${gap > 0 ? "A" : "B"} scores higher.`));
  byId("grades").replaceChildren(...results.map((result, index) => gradeCard(result, "AB"[index])));
}

function offer(id, text, type) {
  URL.revokeObjectURL(byId(id).href);
  byId(id).href = URL.createObjectURL(new Blob([text], { type }));
}

async function gradeFile(file) {
  if (!file) return;
  byId("downloads").hidden = byId("report").hidden = true;
  byId("file-status").textContent = `Grading ${file.name}…`;
  const answer = await post("report", file, byId("file-status"));
  if (!answer) return;
  offer("download-results", answer.results, "text/csv");
  offer("download-report", answer.report, "text/html");
  byId("report").srcdoc = answer.report;
  byId("file-status").textContent = `Graded ${file.name}.`;
  byId("downloads").hidden = byId("report").hidden = false;
}

for (const id of ["key", "history", "reference", "reply-a", "reply-b"]) {
  byId(id).addEventListener("input", () => { clearTimeout(timer); timer = setTimeout(gradeReplies, 150); });
}
byId("file").addEventListener("change", (event) => gradeFile(event.target.files[0]));
for (const name of ["dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (name === "drop") gradeFile(event.dataTransfer.files[0]);
  });
}
gradeReplies();
