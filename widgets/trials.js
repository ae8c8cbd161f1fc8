// A run's grid of cases by trials, with its filters and the span tree of the chosen trial.

function trialBrowser(shell) {
  let [status, chosen, latest] = ["", null, null];

  const head = h("div.ek-line.ek-spacer");
  const summary = h("div.ek-body.ek-stack.ek-summary");
  const again = button("", () => work("Running trials", "run_again"), {
    title: "Calls the agent with this run's own arguments, such as its cases and its spending cap",
  });
  const score = button("Score", () => work("Scoring", "score"), {
    title: "Never calls the agent; judges call their model",
  });
  const search = searchBox("Search trials", narrow);
  const metric = h("select.ek-input", { onchange: narrow, "aria-label": "Metric" });
  const scenario = h("select.ek-input", { onchange: narrow, "aria-label": "Scenario" });
  const chips = Object.keys(SIGNS).map((value) => {
    const onclick = () => ((status = status === value ? "" : value), narrow());
    return h(`button.ek-chip.ek-${value}`, { value, onclick, hidden: true });
  });
  const list = windowedList({
    label: "Trials",
    height: 30,
    draw,
    pick: (row, event) => open([row.id, Number(event?.target.dataset.index ?? worst(row).index)]),
    page: async (start) => (await query(start))?.rows,
    keys: { ArrowLeft: (row) => step(row, -1), ArrowRight: (row) => step(row, 1), "/": () => search.focus() },
    empty: () => (search.value || status || scenario.value ? "No trial matches." : "No trials yet."),
  });
  const made = h("span.ek-muted", { role: "status" });
  const makeCase = button("Make a case", async () => put(made, await shell.ask("make_case", { key: chosen })));
  const tree = spanTree(shell, made, makeCase);
  const tools = h("div.ek-tools", search, metric, scenario, spacer(), chips);
  const element = h("div", summary, h("div.ek-grid", tools, list.element), tree.element);
  tree.element.hidden = true;

  const worst = ({ cells }) =>
    cells.find((cell) => cell.matches && cell.status === "fail") ?? cells.find((cell) => cell.matches);
  const holds = (row) => row.id === chosen?.[0] && row.cells.some((cell) => cell.index === chosen[1]);

  function draw(row) {
    const cells = row.cells.map(({ index, status, matches }) => {
      const current = row.id === chosen?.[0] && index === chosen[1];
      const props = { title: `Trial ${index}: ${status}`, "data-index": index, "aria-current": current };
      return h(`span.ek-cell.ek-${status}${matches ? "" : ".ek-faint"}`, props, SIGNS[status]);
    });
    const about = [fitted(row.id, ".ek-mono"), fitted(row.scenario, ".ek-muted"), fitted(row.prompt)];
    return h("div.ek-case", about, h("div.ek-cells", cells));
  }

  function step(row, by) {
    const cell = row.cells[row.cells.findIndex(({ index }) => index === chosen[1]) + by];
    if (cell) open([row.id, cell.index]);
  }

  async function open(key, same = false) {
    chosen = key;
    list.paint();
    const screen = await shell.ask("open", { key }, { quiet: same });
    if (screen && chosen === key) showTrial(screen, same);
  }

  function showTrial(screen, same) {
    chosen = screen.key;
    tree.element.hidden = false;
    tree.show(screen, same);
    put(made);
  }

  function query(start, options) {
    const filter = { status, metric: metric.value, scenario: scenario.value, text: search.value };
    return shell.ask("grid", { ...filter, start }, options);
  }

  function showGrid({ rows, total, counts }) {
    list.set(rows, rows.findIndex(holds), total);
    for (const chip of chips) {
      const count = counts[chip.value] ?? 0;
      put(chip, `${SIGNS[chip.value]} ${chip.value}`, h("b", count.toLocaleString("en")));
      chip.setAttribute("aria-pressed", chip.value === status);
      chip.hidden = !count && chip.value !== status;
    }
  }

  async function narrow() {
    const grid = await query(0);
    if (!grid) return;
    list.element.scrollTop = 0;
    showGrid(grid);
    if (list.at < 0) list.choose(0);
  }

  async function work(label, action) {
    const busy = (is) => (again.disabled = score.disabled = summary.hidden = is);
    busy(true);
    await shell.job(label, action, {}, shell.refresh);
    busy(false);
    shell.refresh();
  }

  function offerFilter(select, all, names) {
    offer(select, [["", all], ...names.map((name) => [name, name])]);
    select.hidden = !names.length;
  }

  async function show(screen) {
    // The first screen is brief, so the next is wanted even if nothing has changed.
    if (screen.stamp === latest?.stamp && !latest.grid) return;
    if (screen.run !== latest?.run) [chosen, tree.element.hidden] = [null, true];
    latest = screen;
    fill(head, screen.head);
    fill(summary, screen.summary);
    Object.assign(again, { textContent: screen.unfinished ? "Finish the run" : "Run again", hidden: !screen.runnable });
    score.hidden = !screen.scorable;
    offerFilter(metric, "All metrics", screen.metrics);
    offerFilter(scenario, "All scenarios", screen.scenarios);
    if (screen.opened) showTrial(screen.opened);
    else if (chosen) open(chosen, true);
    const grid = screen.grid ?? (await query(0, { quiet: true }));
    if (grid) showGrid(grid);
    if (!chosen) list.choose(0);
  }

  shell.follows = true;
  return { element, head, buttons: [again, score], show };
}
