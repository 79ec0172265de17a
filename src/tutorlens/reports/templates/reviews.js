// People's word on findings, saved as the file that --reviewed reads. It holds ids, and no text.
const reviews = new Map(Object.entries(data.reviews));
const saveButtons = [...document.querySelectorAll(".save")];
let hasUnsaved = false;

// In a frame, the page around it keeps them, since a new report replaces this one.
function reviewsChanged(isUnsaved) {
  hasUnsaved = isUnsaved;
  for (const own of saveButtons) {
    own.hidden = !reviews.size;
    own.textContent = `${hasUnsaved ? "Save" : "Saved:"} ${reviews.size} review${reviews.size === 1 ? "" : "s"}`;
  }
  if (window !== parent) parent.postMessage({ reviews: [...reviews], hasUnsaved }, "*");
}

function reviewButtons(id) {
  const choices = [["confirmed", "Confirm", "c"], ["dismissed", "Dismiss", "d"]].map(([review, name, key]) => {
    const node = button(`${name} `, () => {
      reviews.set(id, review);
      for (const other of choices) other.ariaPressed = other === node;
      reviewsChanged(true);
    });
    node.append(make("kbd", "", key.toUpperCase()));
    return Object.assign(node, { className: "review", ariaKeyShortcuts: key, ariaPressed: reviews.get(id) === review });
  });
  return make("p", "", choices[0], " ", choices[1]);
}

function saveReviews() {
  const lines = ["id,review", ...[...reviews].filter(([id]) => /^f[0-9a-f]+$/.test(id)).map((own) => own.join(","))];
  const href = URL.createObjectURL(new Blob([`${lines.join("\n")}\n`], { type: "text/csv" }));
  Object.assign(make("a"), { href, download: "reviewed.csv" }).click();
  byId("review-help").textContent = "Give reviewed.csv as --reviewed, and the dismissed findings count nowhere.";
  reviewsChanged(false);
}

for (const own of saveButtons) own.addEventListener("click", saveReviews);
window.addEventListener("beforeunload", (event) => hasUnsaved && window === parent && event.preventDefault());
window.addEventListener("message", (event) => {
  if (window === parent || event.source !== parent) return;
  for (const [id, review] of event.data.reviews) reviews.set(id, review);
  reviewsChanged(event.data.hasUnsaved);
});
