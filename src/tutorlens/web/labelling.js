
// One reply at a time. Every answer goes to the server at once, and is sent again until it has been saved.
const questions = JSON.parse(byId("asked").textContent);
const canWaive = questions.some((question) => question.mistake === false);
const RETRY_MS = 2000;
const unsaved = new Map();
const answered = [];
let items = [];
let position = 0;
let current = 0;
let isSaving = false;

const questionsFor = (item) => questions.filter((own) => !canWaive || own.mistake === null || own.mistake === item.mistake);
const firstOpen = (item) => questionsFor(item).findIndex((own) => !item.labels[own.name]);
const isDone = (item) => firstOpen(item) < 0;

async function sendUnsaved() {
  if (isSaving) return;
  isSaving = true;
  while (unsaved.size) {
    byId("saving").textContent = "Saving…";
    const [[id, labels]] = unsaved;
    try {
      await ask("labels", { method: "POST", body: JSON.stringify({ reply_id: id, labels, file: byId("asked").dataset.file }) }, 10);
      if (unsaved.get(id) === labels) unsaved.delete(id);
      byId("trouble").hidden = true;
    } catch (error) {
      byId("trouble").textContent = `Your latest answers are not saved. ${error.message} Keep this page open: it tries again by itself.`;
      byId("trouble").hidden = false;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  isSaving = false;
  byId("saving").textContent = "Saved.";
  showProgress();
}

function change(item, labels) {
  Object.assign(item.labels, labels);
  unsaved.set(item.reply_id, { ...unsaved.get(item.reply_id), ...labels });
  sendUnsaved();
}

function showProgress() {
  const done = items.filter(isDone).length;
  byId("progress").max = items.length;
  byId("progress").value = done;
  byId("done").textContent = `${done} of ${items.length} labelled.`;
  byId("finished").hidden = done < items.length || unsaved.size > 0;
}

function questionView(item, question, index) {
  const choices = question.choices.map(([label, meaning], number) => {
    const button = make("button", "choice", make("kbd", "", `${number + 1}`), " ", make("b", "", label), meaning && ` ${meaning}`);
    button.type = "button";
    button.setAttribute("aria-pressed", item.labels[question.name] === label);
    button.addEventListener("click", () => answer(index, number));
    return button;
  });
  const view = make("fieldset", index === current ? "current" : "", make("legend", "", question.question), ...choices);
  view.tabIndex = -1;
  return view;
}

function showQuestions() {
  const item = items[position];
  byId("no-mistake").checked = !item.mistake;
  byId("questions").replaceChildren(...questionsFor(item).map((question, index) => questionView(item, question, index)));
  byId("questions").children[current].focus();
  showProgress();
}

function show(wanted, question) {
  position = Math.min(Math.max(wanted, 0), items.length - 1);
  const item = items[position];
  current = question ?? Math.max(firstOpen(item), 0);
  byId("place").textContent = `Reply ${position + 1} of ${items.length}`;
  byId("material").replaceChildren(
    make("h2", "", "The lesson so far"),
    ...item.turns.map((turn) => turnView(turn, [])),
    item.reference ? make("p", "quiet said", `A correct answer: ${item.reference}`) : "",
    make("h2", "", "The reply to label"),
    make("div", "reply", ...textView(item.reply, item.rich, [])));
  byId("back").disabled = position === 0;
  byId("next").disabled = position === items.length - 1;
  window.scrollTo(0, 0);
  showQuestions();
  byId("material").scrollTop = byId("material").scrollHeight;
}

function answer(index, number) {
  const item = items[position];
  const question = questionsFor(item)[index];
  if (!question.choices[number]) return;
  const wasDone = isDone(item);
  answered.push([position, question.name, item.labels[question.name] ?? null]);
  change(item, { [question.name]: question.choices[number][0] });
  if (isDone(item) && !wasDone && position < items.length - 1) return show(position + 1);
  current = isDone(item) ? Math.min(index + 1, questionsFor(item).length - 1) : firstOpen(item);
  showQuestions();
}

function takeBack() {
  if (!answered.length) return;
  const [place, name, earlier] = answered.pop();
  const index = questionsFor(items[place]).findIndex((own) => own.name === name);
  if (index < 0) return takeBack();
  change(items[place], { [name]: earlier });
  show(place, index);
}

// The answers to the questions that no longer apply are taken away.
function switchMistake() {
  const item = items[position];
  const dropped = questions.filter((own) => own.mistake === item.mistake);
  item.mistake = !item.mistake;
  change(item, Object.fromEntries(dropped.map((own) => [own.name, null])));
  current = Math.max(firstOpen(item), 0);
  showQuestions();
}

function moveQuestion(step) {
  current = Math.min(Math.max(current + step, 0), questionsFor(items[position]).length - 1);
  showQuestions();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const actions = {
    ArrowLeft: () => show(position - 1),
    ArrowRight: () => show(position + 1),
    ArrowUp: () => moveQuestion(-1),
    ArrowDown: () => moveQuestion(1),
    Backspace: takeBack,
    n: () => canWaive && switchMistake(),
  };
  const isNumber = /^[1-9]$/.test(event.key);
  const action = isNumber ? () => answer(current, event.key - 1) : actions[event.key === "N" ? "n" : event.key];
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not label one reply after another.
  if (!(isNumber && event.repeat)) action();
}

async function start() {
  try {
    items = await ask("items");
  } catch (error) {
    byId("place").textContent = `The sample can't be loaded. ${error.message}`;
    return;
  }
  for (const item of items) {
    const settled = questions.find((own) => own.mistake !== null && item.labels[own.name]);
    if (settled) item.mistake = settled.mistake;
  }
  byId("no-mistake-row").hidden = !canWaive;
  byId("no-mistake").addEventListener("change", switchMistake);
  byId("back").addEventListener("click", () => show(position - 1));
  byId("next").addEventListener("click", () => show(position + 1));
  document.addEventListener("keydown", onKey);
  window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
  show(items.findIndex((item) => !isDone(item)));
}

start();
