// Builds dialogues and grades from text nodes alone, so that users' text stays text.
"use strict";
const byId = (id) => document.getElementById(id);

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// Evidence is [source, turn, start, end, kind, message], with offsets in code points.
function marked(text, spans) {
  if (!spans.length) return [text];
  const letters = Array.from(text);
  const edges = [...new Set([0, letters.length, ...spans.flatMap((span) => [span[2], span[3]])])].sort((a, b) => a - b);
  return edges.slice(1).map((end, index) => {
    const start = edges[index], piece = letters.slice(start, end).join("");
    const covering = spans.filter((span) => span[2] <= start && end <= span[3]);
    if (!covering.length) return piece;
    const node = make("mark", covering.some((span) => span[4] !== "step") ? "wrong" : "", piece);
    node.title = [...new Set(covering.map((span) => span[5]))].join(" ");
    return node;
  });
}

function historyView(turns, evidence) {
  if (!turns) return make("p", "quiet", "Saved results don't hold the dialogue.");
  const lines = turns.map(([role, text], index) => make("p", "turn",
    make("b", "", role === "tutor" ? "Tutor: " : "Student: "),
    ...marked(text, evidence.filter((span) => span[0] === "history" && span[1] === index + 1))));
  if (lines.length <= 3) return make("div", "", ...lines);
  const middle = make("details", "", make("summary", "", `${lines.length - 2} more turns`), ...lines.slice(1, -1));
  middle.open = middle.querySelector("mark") !== null;
  return make("div", "", lines[0], middle, lines.at(-1));
}

// `tasks` is a list of [task, title, desired label]. A title says what the desired label means.
function chip([, title, desired], label, human) {
  const word = (value) => (value === desired ? "yes" : desired === "No" ? "no" : value.toLowerCase());
  const mood = label === desired ? "good" : ["To some extent", "Neutral"].includes(label) ? "" : "bad";
  return make("span", `chip ${mood}`, `${title}: ${word(label)}${human ? ` (labelled ${word(human)})` : ""}`);
}

function replyView(row, tasks) {
  const evidence = row.evidence ?? [];
  const score = row.score === null ? "" : ` · score ${Math.round(100 * row.score)}%`;
  return make("div", "",
    make("p", "", make("b", "", row.group), score, row.inapplicable ? " · no mistake to answer" : ""),
    make("p", "reply", ...(row.reply.trim() ? marked(row.reply, evidence.filter((span) => span[0] === "reply")) : ["(empty)"])),
    make("p", "", ...(row.incidents ?? []).map((kind) => make("span", "chip bad", `Incident: ${kind.replace("-", " ")}`)),
      ...tasks.filter(([name]) => name in row.labels).map((task) => chip(task, row.labels[task[0]], row.human?.[task[0]]))),
    ...[...new Set(evidence.filter((span) => span[4] !== "step").map((span) => span[5]))]
      .map((message) => make("p", "quiet", `Underlined: ${message}`)),
    ...(row.warnings ?? []).map((message) => make("p", "quiet warning", message)));
}

function textView(text, spans) {
  return text.trim() ? marked(text, spans) : ["(empty)"];
}

function turnView([role, text], spans) {
  return make("div", "turn", make("b", "", role === "tutor" ? "Tutor: " : "Student: "), ...textView(text, spans));
}

// A request to the page's own server. An error's message is for people.
async function ask(route, options = {}, seconds = 60) {
  let response;
  try {
    response = await fetch(route, { signal: AbortSignal.timeout(1000 * seconds), ...options });
    if (response.ok) return await response.json();
  } catch (error) {
    throw new Error(error.name === "TimeoutError" ? "The server did not answer in time." : "The server can't be reached.");
  }
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.detail ?? `The server could not answer (${response.status}).`);
}
