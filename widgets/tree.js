// The span tree: rows with a waterfall, beside the detail of the chosen one.

const ICONS = {
  whole: "M2.5 3.5h11v7.5h-6l-3 2.5v-2.5h-2z",
  agent: "M8 2v2.5M3 4.5h10v8.5h-10zM6 8v1.5M10 8v1.5",
  llm: "M8 2l1.6 4.4 4.4 1.6-4.4 1.6-1.6 4.4-1.6-4.4-4.4-1.6 4.4-1.6z",
  tool: "M13.5 5.5a3.3 3.3 0 0 1-4.4 3l-4.6 4.8-1.8-1.8 4.8-4.6a3.3 3.3 0 0 1 3.6-4.4l-1.6 2.2 1.8 1.8z",
  retrieval: "M7 2.5a4.3 4.3 0 1 0 .01 0zM10.2 10l3.3 3.5",
  chain: "M2.5 2.5h4v4h-4zM9.5 9.5h4v4h-4zM4.5 6.5v5h5",
  other: "M8 5.5a2.5 2.5 0 1 0 .01 0z",
};
const ROW = 42;

/** Of rows in depth-first order, those to draw, each with its `level` among them, its `parent` and `hasChildren`. */
function visibleRows(rows, { closed, plumbing, found }) {
  const kept = found ? withAncestors(rows, found) : rows;
  const [shown, path] = [[], []];
  for (const row of kept) {
    while (path.at(-1)?.depth >= row.depth) path.pop();
    if (row.plumbing && !plumbing && !found?.has(row.id)) continue;
    const parent = path.at(-1);
    const hidden = Boolean(parent && (parent.hidden || closed.has(parent.id)));
    if (parent) parent.hasChildren = true;
    path.push({ ...row, level: path.length, parent, hidden, faint: found && !found.has(row.id) });
    if (!hidden) shown.push(path.at(-1));
  }
  return shown;
}

function withAncestors(rows, ids) {
  let needed = 0;
  const keep = (row) => {
    const kept = ids.has(row.id) || row.depth < needed;
    if (kept) needed = row.depth;
    return kept;
  };
  return rows.toReversed().filter(keep).reverse();
}

/** Draws what TreeView.open gives. `extras` are more buttons for the heading. */
function spanTree(shell, ...extras) {
  const ask = (action, args) => shell.ask(action, { key: screen.key, ...args });
  const state = { closed: new Set(), plumbing: false, found: null };
  let [screen, selected, details] = [{ rows: [] }, null, new Map()];

  const head = h("div.ek-line.ek-spacer");
  const pane = h("div.ek-pane.ek-stack", { tabIndex: 0, role: "region", "aria-label": "Detail", onclick: follow });
  const search = searchBox("Search spans", find);
  const tally = h("span.ek-muted.ek-nowrap", { role: "status" });
  const plumbing = h("button.ek-chip", { onclick: togglePlumbing, title: "Spans that are not about the agent" });
  const foldAll = h("button.ek-link", { onclick: toggleAll });
  const list = windowedList({
    label: "Spans",
    role: "tree",
    height: ROW,
    draw,
    pick: (row, event) => (event?.target.closest(".ek-twist") && toggle(row), select(row.id)),
    keys: {
      ArrowLeft: (row) => (row.hasChildren && !state.closed.has(row.id) ? toggle(row) : goTo(row.parent?.id ?? null)),
      ArrowRight: (row) => (state.closed.has(row.id) ? toggle(row) : list.choose(list.at + 1)),
      Enter: toggle,
      "/": () => search.focus(),
    },
  });
  onEnter(search, nextMatch);
  const tools = h("div.ek-tools", search, tally, spacer(), plumbing, foldAll);
  const side = h("div.ek-side", tools, list.element);
  const element = h("div.ek-tree", h("div.ek-bar", head, extras), h("div.ek-split", side, pane));

  function draw(row) {
    const closed = state.closed.has(row.id);
    const icon = `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="${ICONS[row.kind]}"/></svg>`;
    const pins = row.pins.map(([metric, status]) => verdict(status, metric));
    const heading = h("div.ek-heading", fitted(row.name), row.failed && verdict("fail", "error"), pins);
    return h(
      `div.ek-span.ek-kind-${row.kind}${row.failed ? ".ek-failed" : ""}${row.faint || row.plumbing ? ".ek-faint" : ""}`,
      { "aria-level": row.level + 1, "aria-expanded": row.hasChildren ? !closed : undefined },
      h("span.ek-indent", { style: `width: ${Math.min(row.level, 10) * 14}px` }),
      h("span.ek-twist", row.hasChildren && (closed ? "▸" : "▾")),
      fill(h("span.ek-kind", { title: row.id === null ? undefined : row.kind }), icon),
      h("div.ek-words", heading, row.preview && h("div.ek-preview", row.preview)),
      (row.bar || row.tokens) && timing(row),
    );
  }

  function timing({ bar, tokens, time }) {
    const figures = h("div.ek-figures", h("span", tokens && `${tokens.toLocaleString("en")} tok`), time);
    const track = bar && h("div.ek-track", h("i", { style: `left: min(${bar[0]}%, 100% - 2px); width: ${bar[1]}%` }));
    return h("div.ek-timing", figures, track);
  }

  function redraw() {
    const whole = { id: null, kind: "whole", name: "Conversation", preview: screen.about, level: 0, pins: [] };
    const rows = [whole, ...visibleRows(screen.rows, state)];
    const folded = screen.rows.filter((row) => row.plumbing).length;
    const at = rows.findIndex((row) => row.id === selected);
    list.set(rows, at);
    tally.textContent = state.found ? `${state.found.size.toLocaleString("en")} found` : counted(screen.total, "span");
    put(plumbing, "Plumbing", h("b", folded.toLocaleString("en"))).setAttribute("aria-pressed", state.plumbing);
    foldAll.textContent = state.closed.size ? "Unfold all" : "Fold all";
    plumbing.hidden = !folded;
    side.hidden = !screen.rows.length;
  }

  function toggle(row) {
    if (!state.closed.delete(row.id) && row.hasChildren) state.closed.add(row.id);
    redraw();
  }

  function togglePlumbing() {
    state.plumbing = !state.plumbing;
    redraw();
  }

  function toggleAll() {
    state.closed = new Set(state.closed.size ? [] : list.items.filter((row) => row.hasChildren).map((row) => row.id));
    redraw();
  }

  async function select(id) {
    const known = details;
    selected = id;
    if (!known.has(id)) {
      const html = await ask("detail", { ordinal: id });
      if (html !== undefined) known.set(id, html);
    }
    if (selected === id && known === details && known.has(id)) showDetail(known.get(id));
  }

  function showDetail(html) {
    fill(pane, html).scrollTop = 0;
    markMatches(pane, search.value);
  }

  /** Choose a span, bringing it out from wherever it is hidden. */
  function goTo(id) {
    if (!list.items.some((row) => row.id === id)) {
      search.value = "";
      Object.assign(state, { closed: new Set(), found: null });
      state.plumbing ||= Boolean(screen.rows.find((row) => row.id === id)?.plumbing);
      redraw();
    }
    list.choose(list.items.findIndex((row) => row.id === id));
  }

  function follow(event) {
    const link = event.target.closest("[data-span]");
    if (!link) return;
    goTo(Number(link.dataset.span));
    list.element.focus({ preventScroll: true });
  }

  async function find() {
    const text = search.value;
    const found = text ? await ask("find", { text }) : null;
    if (text !== search.value) return;
    Object.assign(state, { closed: new Set(), found: found && new Set(found) });
    redraw();
    if (state.found && !state.found.has(selected)) nextMatch();
    markMatches(pane, text);
  }

  function nextMatch() {
    const matches = list.items.flatMap((row, index) => (state.found?.has(row.id) ? [index] : []));
    list.choose(matches.find((index) => index > list.at) ?? matches[0] ?? -1);
  }

  /** Show another trace or, with `same`, a fuller screen of this one. */
  function show(next, same = false) {
    if (!same) {
      Object.assign(state, { closed: new Set(), found: null });
      [selected, search.value] = [next.selected, ""];
    }
    [screen, details] = [next, new Map([[next.selected, next.detail]])];
    fill(head, next.head);
    if (selected === next.selected) showDetail(next.detail);
    redraw();
    list.reveal();
  }

  return { element, show };
}

/** A span tree below another view's own content, hidden until it has something to show. */
function treeDrawer(shell) {
  const close = button("Close", () => (element.hidden = true));
  const { element, show } = spanTree(shell, close);
  element.hidden = true;
  function open(screen) {
    if (!screen) return;
    element.hidden = false;
    show(screen);
    element.scrollIntoView({ block: "nearest" });
  }
  return { element, open };
}

/** Highlight a search's matches without touching the elements. */
function markMatches(element, text) {
  const ranges = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  while (text && ranges.length < 500 && walker.nextNode()) {
    const node = walker.currentNode;
    for (const { index, 0: match } of node.data.matchAll(pattern)) {
      const start = { startContainer: node, startOffset: index };
      ranges.push(new StaticRange({ ...start, endContainer: node, endOffset: index + match.length }));
    }
  }
  CSS.highlights?.set("ek-match", new Highlight(...ranges.slice(0, 500)));
}
