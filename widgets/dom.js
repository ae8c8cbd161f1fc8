// Building elements. Strings always become text; only `fill` takes HTML, which Python's templates have escaped.

/**
 * h("b", "Plan"), or with properties, h("button.ek-button", {onclick}, "Save").
 * Names with a dash, and `role` and `list`, are set as attributes.
 */
function h(selector, ...children) {
  const props = children[0]?.constructor === Object ? children.shift() : {};
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  for (const [name, value] of Object.entries(props)) {
    if (value === undefined) continue;
    if (name.includes("-") || name === "role" || name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  return put(element, ...children);
}

function put(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

function fill(element, html) {
  element.innerHTML = html;
  return element;
}

const SIGNS = { pass: "✓", fail: "✕", error: "!", unknown: "?", skipped: "–", unscored: "•" };
const uniqueId = () => `ek${Math.random().toString(36).slice(2)}`;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const badge = (word, tone = word) => h(`span.ek-badge.ek-${tone}`, word);
const verdict = (status, word = status) =>
  h(`span.ek-badge.ek-${status}`, { title: status }, `${SIGNS[status]} ${word}`);
const button = (label, onclick, props = {}) => h("button.ek-button", { onclick, ...props }, label);
const primary = (label, onclick, props = {}) => h("button.ek-button.ek-primary", { onclick, ...props }, label);
/** One line of text, which is cut short to fit and shown whole on hover. */
const fitted = (text, style = "") => h(`span.ek-name${style}`, { title: text }, text);
const spacer = () => h("span.ek-spacer");

/** Fill a <select> from [value, label] pairs, keeping its choice. An open menu is left alone if nothing differs. */
function offer(select, choices) {
  const { value } = select;
  if (select.offered === JSON.stringify(choices)) return select;
  select.offered = JSON.stringify(choices);
  const options = choices.map(([key, label]) => h("option", { value: key, selected: key === value }, label));
  return put(select, options);
}

function debounced(work, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}

function onEnter(input, work) {
  input.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && work());
}

function searchBox(label, search) {
  const props = { type: "search", placeholder: label, "aria-label": label, oninput: debounced(search, 120) };
  return h("input.ek-input.ek-search", props);
}
