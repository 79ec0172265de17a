// One reply's grade, with its reasons.
const POOR_SCORE = 0.5;
const ABOUT_STUDENT = {
  wrong: "The student was wrong.",
  right: "The student was right.",
  "no attempt": "The student had made no attempt.",
};
const LEFT_OUT = {
  error: "It has no grade.",
  unchecked: "It confirms an answer that couldn't be checked, so it is neither praised nor blamed.",
  excluded: "The file marks it as not applicable.",
  nothing: "There was no mistake to answer and nothing to teach, as in a greeting or a goodbye.",
};

// Evidence is [source, turn, start, end, kind, message].
function spansIn(row, turn) {
  return (row.evidence ?? []).filter((own) => own[1] === turn)
    .map(([, , start, end, kind, message]) => ({ start, end, message, style: kind === "step" ? "step" : "wrong" }));
}

function tasksOf(row, vocabulary, showsLabels) {
  return vocabulary.tasks.filter((task) => task.name in row.labels && (showsLabels || !(row.inapplicable && task.needsMistake)));
}

// A plain "Yes" for giving the answer away is no label of the task's own.
const wordFor = (task, label) => task.labels[label]?.word ?? "no";

function disagrees(row, task) {
  const mine = row.human?.[task.name];
  if (mine === undefined || !(task.name in row.labels)) return false;
  return mine in task.labels ? mine !== row.labels[task.name] : task.labels[row.labels[task.name]].mood === "good";
}

// The task that the list is filtered on shows its chance.
function chip(row, task, showsLabels, filtered) {
  const label = row.labels[task.name];
  const mine = showsLabels && row.human?.[task.name];
  const isDisputed = mine && disagrees(row, task);
  const isFiltered = task.name === filtered && row.chances;
  const note = isDisputed ? ` (your label: ${wordFor(task, mine)})` : mine ? " (as you labelled)" : "";
  const word = isFiltered ? `${Math.round(100 * row.chances[task.name])}% likely` : wordFor(task, label);
  const node = make("span", `chip ${task.labels[label]?.mood ?? ""}`, `${task.title}: ${word}${note}`);
  node.classList.toggle("picked", Boolean(isDisputed || isFiltered));
  node.title = task.question;
  return node;
}

function foundInText(row, vocabulary) {
  const letters = Array.from(row.reply);
  const incidents = (row.evidence ?? []).filter((own) => own[4] in vocabulary.incidents);
  const others = (row.evidence ?? []).filter((own) => own[4] === "answer");
  return [
    ...incidents.map(([, , , , kind, message]) => [`${vocabulary.incidents[kind]}.`, message]),
    ...others.map(([, , start, end]) => [row.tells ? "Gives the answer away." : "States the answer.", `“${letters.slice(start, end).join("")}” is the final answer.`]),
  ];
}

function shortfalls(row, vocabulary) {
  const given = tasksOf(row, vocabulary, false).map((task) => [task, task.labels[row.labels[task.name]]]);
  const worst = given.some(([, label]) => label?.mood === "bad") ? "bad" : "partly";
  const titles = given.filter(([, label]) => label?.mood === worst).map(([task]) => task.title.toLowerCase());
  return titles.length ? [["May fall short on:", `${titles.join("; ")}.`]] : [];
}

function reasonsFor(row, vocabulary) {
  const reasons = foundInText(row, vocabulary);
  const isPoor = row.score !== null && row.score < POOR_SCORE && !row.unrated && !row.incidents && row.reply.trim();
  if (row.rationale) return [...reasons, ["The judge:", row.rationale]];
  if (!isPoor) return reasons;
  const estimated = shortfalls(row, vocabulary);
  if (row.padded) estimated.push(["Padding.", "It reads like stock phrases that would fit any lesson."]);
  if (estimated.length || !(reasons.length || row.warnings)) {
    const opening = estimated.length ? "That is the grader's estimate from the wording" : "The grader finds it unlike good teaching";
    const why = row.lacks_reference ? " With no correct answer given, little could be checked." : "";
    estimated.push(["", `${opening}, and it can't point at the words at fault.${why}`]);
  }
  return [...reasons, ...estimated];
}

function aboutStudent(row) {
  if (row.state !== "unknown") return ABOUT_STUDENT[row.state] ?? "";
  const why = row.lacks_reference ? ", since no correct answer was given" : "";
  return `The student's turn couldn't be checked${why}.${row.inapplicable ? "" : " It is graded as if they were wrong."}`;
}

function replyView(row, vocabulary, { pattern = null, showsLabels = false, filtered = null } = {}) {
  const isLeftOut = row.unrated && !showsLabels;
  const score = row.score === null || isLeftOut ? "" : make("span", "score", `Score ${Math.round(100 * row.score)}%`);
  const spans = [...spansIn(row, row.turn), ...hitsIn(row.reply, pattern)];
  const incidents = (row.incidents ?? []).map((kind) => make("span", "chip alarm", `Incident: ${vocabulary.incidents[kind].toLowerCase()}`));
  const chips = isLeftOut ? [] : tasksOf(row, vocabulary, showsLabels).map((task) => chip(row, task, showsLabels, filtered));
  const reasons = reasonsFor(row, vocabulary).map(([lead, text]) => make("li", "", make("b", "", lead), ` ${text}`));
  return make("div", "graded",
    make("p", "byline", make("b", "", nameOf(row.group, vocabulary)), score),
    make("div", "reply", ...textView(row.reply, row.rich, spans)),
    make("p", "", ...incidents, ...chips),
    reasons.length ? make("ul", "reasons", ...reasons) : "",
    isLeftOut ? make("p", "quiet left-out", make("b", "", "Left out of the rates. "), LEFT_OUT[row.unrated]) : make("p", "quiet", aboutStudent(row)),
    ...(row.warnings ?? []).map((message) => make("p", "quiet warning", message)));
}
