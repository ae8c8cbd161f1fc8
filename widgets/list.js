// A list of any length that draws only the rows in sight, and is worked by mouse or keyboard.

/**
 * `draw(item)` gives a row and `pick(item, event)` is told of the choice. `page(start)`, if given, fetches the rows
 * from `start` when they scroll into sight. `keys` maps other keys to functions of the chosen item.
 */
function windowedList({ label, role = "listbox", height, draw, pick, page, keys = {}, empty = () => "" }) {
  const PAGE = 100;
  const id = uniqueId();
  const rows = h("div.ek-rows", { role: "presentation" });
  const element = h("div.ek-list", { tabIndex: 0, role, "aria-label": label, onscroll: paint, onkeydown }, rows);
  let asked = new Set();

  const list = {
    element,
    items: [],
    at: -1,
    /** `first` are the first of `total` items. */
    set(first, at = -1, total = first.length) {
      Object.assign(list, { items: Object.assign(Array(total), first), at });
      asked = new Set();
      paint();
    },
    async choose(index, event) {
      if (index < 0 || index >= list.items.length) return;
      list.at = index;
      list.reveal();
      if (!list.items[index]) await fetchAround(index, true);
      if (list.at === index && list.items[index]) pick(list.items[index], event);
    },
    reveal() {
      const top = list.at * height;
      if (top < element.scrollTop) element.scrollTop = top;
      else element.scrollTop = Math.max(element.scrollTop, top + height - element.clientHeight);
      paint();
    },
    paint,
  };

  function paint() {
    const from = Math.max(0, Math.floor(element.scrollTop / height) - 4);
    const to = Math.min(list.items.length, from + Math.ceil(Math.max(element.clientHeight, 600) / height) + 8);
    const shown = [];
    for (let index = from; index < to; index++) {
      if (list.items[index]) shown.push(place(draw(list.items[index]), index));
      else fetchAround(index);
    }
    rows.style.height = list.items.length ? `${list.items.length * height}px` : "";
    put(rows, list.items.length ? shown : h("div.ek-empty", empty()));
    element.setAttribute("aria-activedescendant", list.at >= from && list.at < to ? `${id}-${list.at}` : "");
  }

  function place(row, index) {
    row.id = `${id}-${index}`;
    row.classList.add("ek-row");
    row.setAttribute("role", role === "tree" ? "treeitem" : "option");
    row.setAttribute("aria-selected", index === list.at);
    Object.assign(row.style, { top: `${index * height}px`, height: `${height}px` });
    // Not on click: a repaint between press and release would swallow it.
    row.onmousedown = (event) => {
      if (event.button) return;
      event.preventDefault();
      element.focus({ preventScroll: true });
      list.choose(index, event);
    };
    return row;
  }

  async function fetchAround(index, again = false) {
    const [start, items] = [index - (index % PAGE), list.items];
    if (asked.has(start) && !again) return;
    asked.add(start);
    (await page(start))?.forEach((item, offset) => (items[start + offset] = item));
    paint();
  }

  function onkeydown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const [last, screenful] = [list.items.length - 1, Math.floor(element.clientHeight / height)];
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: screenful, PageUp: -screenful, End: last + 1, Home: -last };
    if (event.key in steps) list.choose(Math.max(0, Math.min(last, list.at + steps[event.key])));
    else if (event.key in keys && list.items[list.at]) keys[event.key](list.items[list.at]);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  // A list has no height until it is attached and shown, and only then can its choice be scrolled into sight.
  let sized = false;
  new ResizeObserver(() => {
    if (!sized && list.at > 0) list.reveal();
    else paint();
    sized = element.clientHeight > 0;
  }).observe(element);
  return list;
}
