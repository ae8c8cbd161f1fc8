// The case grid.

function view(shell) {
  const filter = { scenario: null, order: null };
  let [chosen, listed, covered] = [null, null, null];

  const known = h("datalist", { id: uniqueId() });
  const coverage = h("div.ek-tools.ek-coverage", { role: "group", "aria-label": "Coverage" });
  const search = searchBox("Search cases", () => refill(true));
  const tally = h("span.ek-muted.ek-nowrap", { role: "status" });
  const pane = h("div.ek-pane.ek-stack", { role: "region", "aria-label": "Case" });
  const tree = treeDrawer(shell);
  const list = windowedList({
    label: "Cases",
    height: 30,
    draw: drawRow,
    pick: (row) => open(row.id),
    page: async (start) => (await query(start))?.rows,
    keys: { Enter: () => pane.querySelector("textarea")?.focus(), "/": () => search.focus() },
    empty: () =>
      search.value || filter.scenario !== null ? "No case matches." : "No cases yet. Add one, or paste rows.",
  });
  list.element.onpaste = (event) => {
    event.stopPropagation();
    changeAndOpen("paste", { text: event.clipboardData.getData("text") });
  };
  const columns = Object.entries({ test_id: "Id", scenario: "Scenario", prompt: "Query" }).map(([name, label]) =>
    h("button.ek-label", { name, onclick: () => sortBy(name), title: "Sort" }, label),
  );
  const add = button("Add case", () => compose("New query", "What the user says to the agent", "add", "query"));
  const paste = button("Paste rows", () =>
    compose("Rows", "Copy rows from a spreadsheet, with their header", "paste", "text"),
  );
  const tools = h("div.ek-tools", search, tally, spacer(), add, paste);
  const side = h("div.ek-side", tools, h("div.ek-case.ek-columns", columns), list.element);
  const body = h("div", coverage, h("div.ek-split", side, pane), tree.element, known);
  const { save, change, show } = editor(shell, {
    title: "Cases",
    body,
    example: "add three angry customers",
    draw,
    update,
  });

  function drawRow({ id, scenario, prompt, disabled, polarity, unchecked }) {
    const flags = [
      disabled && badge("off", "skipped"),
      polarity === "should_not" && badge("should not", "unknown"),
      unchecked &&
        h("span.ek-badge.ek-warning", { title: "Nothing to check: no expected behaviour, facts or reference" }, "!"),
    ];
    const task = h("span.ek-heading", fitted(prompt, ".ek-spacer"), flags);
    return h(`div.ek-case${disabled ? ".ek-faint" : ""}`, fitted(id, ".ek-mono"), fitted(scenario, ".ek-muted"), task);
  }

  const query = (start, options) => shell.ask("rows", { text: search.value, ...filter, start, chosen }, options);

  async function refill(reveal) {
    const found = await query(0, { quiet: !reveal });
    if (!found) return;
    list.set(found.rows, found.at, found.total);
    tally.textContent = counted(found.total, "case");
    if (reveal) list.reveal();
  }

  function sortBy(name) {
    const cycle = [name, `-${name}`, null];
    filter.order = cycle[(cycle.indexOf(filter.order) + 1) % cycle.length];
    for (const column of columns)
      column.dataset.sign = { [column.name]: " ↑", [`-${column.name}`]: " ↓" }[filter.order] ?? "";
    refill(true);
  }

  function narrow(scenario) {
    filter.scenario = scenario;
    for (const chip of coverage.querySelectorAll("button")) chip.setAttribute("aria-pressed", chip.value === scenario);
  }

  function update(screen) {
    if (screen.version !== listed) refill(false);
    listed = screen.version;
    if (JSON.stringify([screen.scenarios, screen.balance]) === covered) return;
    covered = JSON.stringify([screen.scenarios, screen.balance]);
    const chips = screen.scenarios.map(([name, count]) => {
      const onclick = () => (narrow(filter.scenario === name ? null : name), refill(true));
      const props = { onclick, value: name, title: count ? name : "No case covers this scenario" };
      return h(
        `button.ek-chip${count ? "" : ".ek-warning"}`,
        props,
        h("span.ek-name", name || "no scenario"),
        h("b", String(count)),
      );
    });
    const [should, shouldNot] = screen.balance;
    const balance = badge(`${should} should · ${shouldNot} should not`, should && shouldNot ? "skipped" : "warning");
    put(coverage, chips, spacer(), should + shouldNot > 0 && balance);
    coverage.hidden = !chips.length;
    put(known, ...screen.scenarios.map(([value]) => h("option", { value })));
    narrow(filter.scenario);
  }

  function draw(screen) {
    if (listed === null) {
      list.set(screen.rows, 0, screen.total);
      tally.textContent = counted(screen.total, "case");
    }
    if (screen.result) chosen = screen.result;
    if (chosen === null) drawForm(screen.form);
    else open(chosen, screen.form);
  }

  /** `otherwise` is the form to show if the case has gone, as it may have after an undo. */
  async function open(id, otherwise) {
    chosen = id;
    const reply = await shell.request("form", { test_id: id });
    if (chosen !== id) return;
    if (reply.error && otherwise === undefined) return shell.complain(reply);
    drawForm(reply.result ?? otherwise);
    if (reply.error) refill(true);
  }

  async function changeAndOpen(name, args) {
    search.value = "";
    narrow(null);
    if (await change(name, args)) refill(true);
  }

  function compose(label, placeholder, action, key) {
    const text = h("textarea.ek-input", { placeholder, rows: 5, "aria-label": label, dir: "auto" });
    const add = primary("Add", () => (text.value.trim() ? changeAndOpen(action, { [key]: text.value }) : text.focus()));
    const cancel = button("Cancel", () => (chosen === null ? drawForm(null) : open(chosen)));
    put(pane, h("div.ek-field.ek-adding.ek-unsaved", h("div.ek-label", label), text), h("div.ek-line", add, cancel));
    text.focus();
  }

  function drawForm(form) {
    chosen = form?.test_id ?? null;
    if (!form) return put(pane, h("div.ek-empty", "Choose a case to edit it."));
    const named = renamable(form.test_id);
    const saver = (key) => (value) => named((id) => set(id, key, value), key === "test_id" ? value : undefined);
    const of = (label, kind, key, props) => field(label, kind, form[key], saver(key), props);
    const actions = [
      primary("Run now", () => named(run), { title: "Call the agent once on this case. No run is saved." }),
      button("Duplicate", () => named((test_id) => changeAndOpen("duplicate", { test_id }))),
      button("Delete", () => named(remove)),
    ];
    const others = [
      ["inputs", of("Inputs (JSON)", "json", "inputs", { placeholder: '{"keyword": "value"}' })],
      ["turns", of("Turns (JSON)", "json", "turns", { placeholder: '["first message", "second message"]' })],
      ["user", of("Simulated user's brief", "area", "user")],
      ["reference", of("Reference answer", "area", "reference")],
      ["description", of("Description", "area", "description", { rows: 1 })],
      ["metadata", of("Metadata (JSON)", "json", "metadata")],
    ];
    const withValue = (has) => others.filter(([key]) => Boolean(form[key]) === has).map(([, box]) => box);
    put(
      pane,
      h("div.ek-line", actions, spacer(), of("Disabled", "check", "disabled")),
      h("div.ek-fields", of("Id", "name", "test_id"), of("Scenario", "name", "scenario", { list: known.id })),
      of("Query", "area", "query"),
      of("Expected behaviour", "area", "expected_behavior"),
      of("Expected facts (JSON)", "json", "expected", { placeholder: "What code can check, as an object" }),
      withValue(true),
      h(
        "div.ek-fields",
        of("The agent", { "": "not stated", should: "should act", should_not: "should hold back" }, "polarity"),
        of("Suite", { capability: "capability", regression: "regression" }, "suite"),
      ),
      withValue(false).length && h("details", h("summary", "More fields"), h("div.ek-stack", withValue(false))),
    );
  }

  async function set(test_id, key, value) {
    const reply = await save("set", { test_id, field: key, value });
    if (key === "test_id" && !reply.error && chosen === test_id) {
      chosen = value;
      refill(false);
    }
    return reply;
  }

  function remove(id) {
    chosen = (list.items[list.at + 1] ?? list.items[list.at - 1])?.id ?? null;
    change("remove", { test_id: id });
  }

  async function run(id) {
    tree.open(await shell.job(`Running ${id}`, "run_now", { test_id: id }));
  }

  return show;
}
