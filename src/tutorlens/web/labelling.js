
// One reply at a time. Every answer goes to the server at once, and is sent again until it has been saved.
const questions = JSON.parse(byId("asked").textContent);
const canWaive = questions.some((question) => question.mistake === false);
const RETRY_MS = 2000;
const fileId = byId("asked").dataset.file;
// By reply: the labels that the server hasn't got. The browser keeps them too, in case this page is closed.
const unsaved = new Map(JSON.parse(localStorage.getItem(fileId) ?? "[]"));
// What each change replaced.
const earlier = [];
let items = [];
let position = 0;
let current = 0;
let isSaving = false;

const questionsFor = (item) => questions.filter((own) => !canWaive || own.mistake === null || own.mistake === item.mistake);
const firstOpen = (item) => questionsFor(item).findIndex((own) => !item.labels[own.name]);
const isDone = (item) => firstOpen(item) < 0;

function keepUnsaved() {
  if (unsaved.size) localStorage.setItem(fileId, JSON.stringify([...unsaved]));
  else localStorage.removeItem(fileId);
}

async function sendUnsaved() {
  if (isSaving) return;
  isSaving = true;
  while (unsaved.size) {
    byId("saving").textContent = "Saving…";
    const [[id, labels]] = unsaved;
    try {
      await ask("labels", { method: "POST", body: JSON.stringify({ reply_id: id, labels, file: fileId }) }, 10);
      if (unsaved.get(id) === labels) unsaved.delete(id);
      keepUnsaved();
      byId("trouble").hidden = true;
    } catch (error) {
      byId("trouble").textContent = `Your latest answers are not saved. ${error.message} Start the same command again, and this page saves them by itself.`;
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
  keepUnsaved();
  sendUnsaved();
}

function showProgress() {
  const done = items.filter(isDone).length;
  byId("progress").max = items.length;
  byId("progress").value = done;
  byId("done").textContent = `${done} of ${items.length} labelled.`;
  byId("finished").hidden = done < items.length || unsaved.size > 0;
  byId("skipped").hidden = items.slice(0, position).every(isDone);
}

const showFirstOpen = () => show(items.findIndex((item) => !isDone(item)));

function remember() {
  const { labels, mistake } = items[position];
  earlier.push({ position, current, mistake, labels: Object.fromEntries(questions.map(({ name }) => [name, labels[name] ?? null])) });
}

// On a scale of digits, a key is its own mark.
function keysOf(question) {
  const labels = question.choices.map(([label]) => label);
  const keys = labels.every((label) => /^\d+$/.test(label)) ? labels : labels.map((_, index) => `${index + 1}`);
  return keys.map((key) => (key.length === 1 ? key : ""));
}

function questionView(item, question, index) {
  const choices = question.choices.map(([label, meaning], number) => {
    const key = keysOf(question)[number];
    const button = make("button", "choice", key && make("kbd", "", key), " ", make("b", "", label), meaning && ` ${meaning}`);
    button.type = "button";
    button.setAttribute("aria-pressed", item.labels[question.name] === label);
    button.addEventListener("click", (event) => event.detail < 2 && answer(index, number));  // not the second of a double click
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
    item.reference ? make("div", "quiet said", "A correct answer: ", ...textView(item.reference, item.rich_reference, [])) : "",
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
  current = index;
  remember();
  change(item, { [question.name]: question.choices[number][0] });
  if (isDone(item) && !wasDone && position < items.length - 1) return show(position + 1);
  current = isDone(item) ? Math.min(index + 1, questionsFor(item).length - 1) : firstOpen(item);
  showQuestions();
}

function takeBack() {
  const before = earlier.pop();
  if (!before) return;
  const item = items[before.position];
  item.mistake = before.mistake;
  change(item, Object.fromEntries(Object.entries(before.labels).filter(([name, label]) => label !== (item.labels[name] ?? null))));
  show(before.position, before.current);
}

// The answers to the questions that no longer apply are taken away.
function switchMistake() {
  const item = items[position];
  remember();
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
  // In the lesson, the arrows scroll.
  if (event.key.startsWith("Arrow") && byId("material").contains(event.target)) return;
  const isNumber = /^\d$/.test(event.key);
  const action = isNumber ? () => answer(current, keysOf(questionsFor(items[position])[current]).indexOf(event.key)) : actions[event.key === "N" ? "n" : event.key];
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not label or clear one reply after another.
  if (!event.repeat || event.key.startsWith("Arrow")) action();
}

async function start() {
  try {
    items = await ask("items");
  } catch (error) {
    byId("place").textContent = `The sample can't be loaded. ${error.message}`;
    return;
  }
  for (const item of items) {
    Object.assign(item.labels, unsaved.get(item.reply_id));
    const settled = questions.find((own) => own.mistake !== null && item.labels[own.name]);
    if (settled) item.mistake = settled.mistake;
  }
  byId("no-mistake-row").hidden = !canWaive;
  byId("no-mistake").addEventListener("change", switchMistake);
  byId("back").addEventListener("click", () => show(position - 1));
  byId("next").addEventListener("click", () => show(position + 1));
  document.addEventListener("keydown", onKey);
  window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
  byId("skipped").addEventListener("click", showFirstOpen);
  showFirstOpen();
  if (unsaved.size) sendUnsaved();
}

start();
