// Grades two replies as they are typed.
const CLOSE_SCORES = 0.1;
const usesJudge = "costs" in byId("grades").dataset;
const typing = new Requests("page/try", usesJudge ? 180 : 20, { status: byId("verdict"), trouble: byId("trouble"), outcome: byId("grades") });
const exampleProblem = byId("history").defaultValue.split("\n")[0].replace("Tutor: ", "");
let hasExampleProblem = true;
let typedTutors = [];
let typingTimer;

// A pasted chat often ends with the reply that is to be graded.
function takeLastTurn(turns) {
  byId("history").value = turns.slice(0, -1).map(([role, text]) => `${role === "tutor" ? "Tutor" : "Student"}: ${text}`).join("\n");
  byId("reply-a").value = turns.at(-1)[1];
  byId("reply-a").focus();
  if (byId("reply-b").value === byId("reply-b").defaultValue) byId("reply-b").value = "";
  gradeTyped();
}

function dialogueView(turns, rows) {
  const [role] = turns.at(-1);
  const offer = make("p", "warning", "This dialogue ends with the tutor. ", button("Grade that turn as reply A", () => takeLastTurn(turns)));
  const views = turns.map((turn, index) => turnView(turn, rows.flatMap((row) => spansIn(row, index + 1))));
  return make("article", "", make("h3", "", "The turns, as they were read"), ...views, role === "tutor" && turns.length > 1 ? offer : "");
}

function comparisonOf(rows) {
  if (rows.length < 2 || rows.some((row) => row.score === null)) return rows.length ? "" : "Type a reply to grade.";
  const gap = rows[0].score - rows[1].score;
  return Math.abs(gap) < CLOSE_SCORES ? "Too close to call." : `Reply ${gap > 0 ? "A" : "B"} scores higher.`;
}

async function gradeTyped() {
  typing.pending("Grading…");
  const [history, reference, ...replies] = ["history", "reference", "reply-a", "reply-b"].map((id) => byId(id).value.toWellFormed());
  const body = JSON.stringify({ history, reference, replies, tutor_speakers: typedTutors.filter((name) => history.includes(name)) });
  const answer = await typing.send(body, "These replies", gradeTyped);
  if (!answer) return;
  showSpeakers(byId("speakers"), answer.speakers, answer.problem);
  if (answer.problem) return;
  const rows = answer.rows.filter((_, index) => replies[index].trim());
  const cards = rows.map((row) => make("article", "", replyView({ ...row, unrated: null }, vocabulary)));
  byId("verdict").replaceChildren(make("b", "", comparisonOf(rows)));
  byId("grades").replaceChildren(make("div", "pair", ...cards), dialogueView(answer.turns, rows));
}

function gradeSoon() {
  typing.pending("Grading…");
  clearTimeout(typingTimer);
  typingTimer = setTimeout(gradeTyped, usesJudge ? 1500 : 150);
}

// The example's answer belongs to the example's problem.
function dropExampleAnswer() {
  const had = hasExampleProblem;
  hasExampleProblem = byId("history").value.includes(exampleProblem);
  if (had && !hasExampleProblem && byId("reference").value === byId("reference").defaultValue) byId("reference").value = "";
}

byId("history").addEventListener("input", dropExampleAnswer);
for (const id of ["key", "history", "reference", "reply-a", "reply-b"]) byId(id).addEventListener("input", gradeSoon);
byId("speakers").addEventListener("change", () => {
  typedTutors = tickedIn(byId("speakers"));
  gradeTyped();
});
// After Back, the browser puts the typed text back once the script has run.
window.addEventListener("pageshow", () => setTimeout(() => {
  hasExampleProblem = byId("history").value.includes(exampleProblem);
  gradeTyped();
}));
