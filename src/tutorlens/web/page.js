// What both halves of the page share.
const vocabulary = JSON.parse(byId("vocabulary").textContent);

// One request at a time to a route. While it waits, what is shown is marked as out of date.
class Requests {
  constructor(route, seconds, { status, trouble, outcome }) {
    Object.assign(this, { route, seconds, status, trouble, outcome });
  }

  pending(message) {
    this.controller?.abort();
    this.status.textContent = message;
    this.trouble.hidden = true;
    this.outcome.setAttribute("aria-busy", "true");
  }

  fail(...message) {
    this.status.textContent = "";
    this.trouble.replaceChildren(...message);
    this.trouble.hidden = false;
    this.outcome.hidden = true;
  }

  // Resolves to null if it failed, or if a newer request has taken its place.
  async send(body, about, again) {
    const { signal } = (this.controller = new AbortController());
    const key = byId("key").value.trim();
    try {
      const headers = key ? { Authorization: `Bearer ${key}` } : {};
      const answer = await ask(this.route, { method: "POST", body, headers, signal }, this.seconds);
      if (signal.aborted) return null;
      this.outcome.removeAttribute("aria-busy");
      this.outcome.hidden = false;
      if (answer.problem) this.fail(answer.problem);
      return answer;
    } catch (error) {
      if (!signal.aborted) this.fail(`${about} can't be graded. ${error.message}`, button("Try again", again));
      return null;
    }
  }
}

const tickedIn = (fieldset) => [...fieldset.querySelectorAll("input:checked")].map((box) => box.value);

// `choices` holds [name, whether it is ticked]. Boxes that stay the same keep the focus.
function showBoxes(fieldset, choices) {
  const names = JSON.stringify(choices.map(([name]) => name).sort());
  if (fieldset.dataset.names !== names) {
    fieldset.dataset.names = names;
    fieldset.lastChild.replaceChildren(...choices.map(([name]) => {
      const box = Object.assign(make("input"), { type: "checkbox", value: name });
      return make("label", "inline", box, ` ${name}`);
    }));
  }
  const isTicked = new Map(choices);
  for (const box of fieldset.querySelectorAll("input")) box.checked = isTicked.get(box.value);
}

function showSpeakers(fieldset, speakers, problem = "") {
  showBoxes(fieldset, speakers);
  fieldset.hidden = !problem.includes("Who is the tutor?") && speakers.every(([name, own]) => (own ? /^(tutor|teacher)$/i : /^student$/i).test(name));
}
