// A report's list, with its controls and its dialog. Only a page of the list is ever in the document.
const data = JSON.parse(byId("data").textContent);
const PAGE = 20;
const ALIKE = [/['’‘ʼ`]/g, /["“”]/g, /[-–—−]/g];
const GAP = "[\\s*_~$\\\\]+";

// Quotes, dashes and signs match however they were typed, and a space matches any markup beside it.
function patternFor(query) {
  let source = query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, GAP);
  source = source.replaceAll("×", "(?:×|\\\\times|\\\\cdot)").replaceAll("÷", "(?:÷|\\\\div)");
  for (const kind of ALIKE) source = source.replace(kind, kind.source);
  return query ? new RegExp(source, "iu") : null;
}

// `filters` and `orders` hold [value, name]. `find` gets the controls' values, and gives the items and any note on them.
class Listing {
  constructor({ groups, filters, orders, find, card }) {
    Object.assign(this, { find, card, node: document.querySelector(".list") });
    for (const name of [...new Set(groups)].sort()) byId("group").add(new Option(nameOf(name, data.vocabulary), name));
    for (const [value, name] of filters) byId("show").add(new Option(name, value));
    for (const [value, name] of orders) byId("order").add(new Option(name, value));
    for (const id of ["group", "show", "order"]) byId(id).addEventListener("change", () => this.update());
    byId("search").addEventListener("input", () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.update(), 120);
    });
    byId("more").addEventListener("click", () => this.showMore()[0].focus());
    byId("skip").addEventListener("click", () => byId("list-title").focus());
    for (const link of document.querySelectorAll("[data-kind]")) link.addEventListener("click", () => this.goTo(link.dataset));
    // After Back, the browser puts the controls' values back once the script has run.
    window.addEventListener("pageshow", () => setTimeout(() => this.update()));
    this.update();
  }

  update() {
    const [query, group, show, order] = ["search", "group", "show", "order"].map((id) => byId(id).value.trim() && byId(id).value);
    const state = JSON.stringify([query, group, show, order]);
    if (state === this.state) return;
    this.state = state;
    this.choice = { pattern: patternFor(query.trim()), group, show, order };
    [this.matches, this.note = ""] = this.find(this.choice);
    const named = ["group", "show"].filter((id) => byId(id).value).map((id) => byId(id).selectedOptions[0].text);
    if (query) named.push(`holding “${query}”`);
    byId("filter-name").textContent = named.length ? `Only: ${named.join("; ")}.` : "";
    document.body.classList.toggle("filtered", named.length > 0);
    this.node.replaceChildren();
    this.showMore();
  }

  showMore() {
    const start = this.node.children.length;
    const cards = this.matches.slice(start, start + PAGE).map((item) => this.card(item, this.choice));
    for (const card of cards) card.tabIndex = -1;
    this.node.append(...cards);
    const shown = start + cards.length;
    byId("count").textContent = shown ? `Showing ${shown} of ${this.matches.length.toLocaleString("en")}.${this.note}` : "Nothing matches.";
    byId("more").hidden = shown === this.matches.length;
    return cards;
  }

  goTo({ group, kind }) {
    byId("search").value = "";
    byId("group").value = group;
    byId("show").value = kind;
    this.update();
    byId("list-title").focus();
    byId("list-title").scrollIntoView();
  }
}

function openDialog(title, views) {
  byId("lesson-title").textContent = title;
  byId("lesson-turns").replaceChildren();
  for (const view of views) byId("lesson-turns").append(view);
  if (!byId("lesson").open) {
    byId("lesson").showModal();
    if (window === parent) history.pushState("lesson", "");
  }
  byId("lesson").scrollTop = 0;
}

// Back closes the dialog, and closing it takes that step off the browser's history.
window.addEventListener("popstate", () => byId("lesson").close());
byId("lesson").addEventListener("close", () => history.state === "lesson" && history.back());
byId("close-lesson").addEventListener("click", () => byId("lesson").close());
