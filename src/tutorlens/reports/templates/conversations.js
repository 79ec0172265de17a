// A whole conversation with each tutor turn's grade.
const { vocabulary, showsLabels, histories, rows, regressions } = data;

// A history is [the one it continues, its further turns].
function turnsOf(key) {
  if (!(key in histories)) return null;
  const parts = [];
  for (let at = key; at !== null; at = histories[at][0]) parts.push(histories[at][1]);
  return parts.reverse().flat();
}

const titleOf = (row) => row.origin ?? `Conversation ${row.id}`;
const tutorOf = (row) => row.tutor ?? row.group;
const withReply = (row) => [...turnsOf(row.history), ["tutor", row.reply, row.rich]];
const isSame = (turn, other) => turn[1].trim() === other?.[1].trim();

// Rows with one id may still be several tutors' answers to one turn, or several runs of one lesson.
function lessonOf(row) {
  const related = rows.filter((own) => own.id === row.id && own.history in histories).sort((a, b) => b.turn - a.turn);
  const opening = withReply(row);
  const continues = (own) => {
    const turns = withReply(own);
    return opening.every((turn, index) => isSame(turn, turns[index]));
  };
  const last = related.find((own) => own.turn > row.turn && tutorOf(own) === tutorOf(row) && continues(own)) ?? row;
  const turns = [...withReply(last), ...(last.closing ? [last.closing] : [])];
  const graded = new Map();
  for (const own of related) {
    const before = histories[own.history][1].at(-1);
    const fits = isSame(["", own.reply], turns[own.turn - 1]) && isSame(before, turns[own.turn - 2]);
    if (fits && (!graded.has(own.turn) || tutorOf(own) === tutorOf(row))) graded.set(own.turn, own);
  }
  graded.set(row.turn, row);
  return { turns, graded };
}

function lessonTurn(turn, number, graded) {
  const row = graded.get(number);
  if (row) return make("div", "turn tutor", make("b", "speaker", "Tutor"), replyView(row, vocabulary, { showsLabels }));
  const answer = graded.get(number + 1);
  const view = turnView(turn, answer ? spansIn(answer, number) : []);
  if (turn[0] === "tutor") {
    const why = number === 1 ? "it opens the lesson, so there is nothing to answer yet" : "it was read only as the history of a later reply";
    view.lastChild.append(make("p", "quiet left-out", `Not graded: ${why}.`));
  }
  return view;
}

function openLesson(row) {
  const { turns, graded } = lessonOf(row);
  const views = turns.map((turn, index) => lessonTurn(turn, index + 1, graded));
  views[row.turn - 1].classList.add("chosen");
  openDialog(titleOf(row), views);
}
