// Turns, as the student saw them. A span is { start, end, style, message }, with offsets in code points.
const MATHML = "http://www.w3.org/1998/Math/MathML";
const MOST_HITS = 200;
const STYLES_BY_RANK = ["hit", "wrong", "step"];

function hitsIn(text, pattern) {
  if (!pattern) return [];
  const place = (index) => Array.from(text.slice(0, index)).length;
  return [...text.matchAll(new RegExp(pattern, "giu"))].slice(0, MOST_HITS)
    .map((found) => ({ start: place(found.index), end: place(found.index + found[0].length), style: "hit", message: "" }));
}

function nameOf(group, vocabulary) {
  return vocabulary.unnamed ? group.replaceAll(...vocabulary.unnamed) : group;
}

function highlighted(content, spans) {
  if (!spans.length) return content;
  const styles = STYLES_BY_RANK.filter((style) => spans.some((span) => span.style === style));
  const node = make("mark", styles.join(" "), content);
  node.title = [...new Set(spans.map((span) => span.message))].join(" ").trim();
  return node;
}

// `offset` is where the text starts in its source, or -1.
function pieces(text, offset, spans) {
  if (!spans.length || offset < 0) return [text];
  const letters = Array.from(text);
  const inside = spans.flatMap((span) => [span.start - offset, span.end - offset]).filter((at) => at > 0 && at < letters.length);
  const edges = [...new Set([0, letters.length, ...inside])].sort((a, b) => a - b);
  return edges.slice(1).map((end, index) => {
    const start = edges[index];
    const covering = spans.filter((span) => span.start <= offset + start && offset + end <= span.end);
    return highlighted(letters.slice(start, end).join(""), covering);
  });
}

function formula(tree) {
  if (typeof tree === "string") return tree;
  const [tag, attributes, ...children] = tree;
  const node = document.createElementNS(MATHML, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.map(formula));
  return node;
}

// rich_text.py describes the nodes.
function built(node, spans) {
  const [first, second, ...rest] = node;
  if (typeof first === "string") {
    const element = make(first, "", ...rest.flatMap((child) => built(child, spans)));
    if (second.start !== undefined) element.start = second.start;
    return [element];
  }
  if (typeof second === "string") return pieces(second, first, spans);
  return [highlighted(formula(rest[0]), spans.filter((span) => span.start < second && first < span.end))];
}

// A keyboard can scroll only what it can reach.
const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});

function textView(text, rich, spans) {
  if (!text.trim()) return ["(empty)"];
  if (!rich) return pieces(text, 0, spans);
  const view = make("div", "rich", ...rich.flatMap((node) => built(node, spans)));
  widths.observe(view);
  return [view];
}

function turnView([role, text, rich], spans) {
  const speaker = make("b", "speaker", role === "tutor" ? "Tutor" : "Student");
  return make("div", `turn ${role}`, speaker, make("div", "said", ...textView(text, rich, spans)));
}
