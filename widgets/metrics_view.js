// The metric editor: the code beside the plan's rubrics, and what trying it shows.

function view(shell) {
  let code, flush, planned;
  const source = h("div.ek-side");
  const rubrics = h("div.ek-pane.ek-stack", { role: "region", "aria-label": "Rubrics" });
  const results = h("div.ek-body.ek-stack.ek-results", { role: "region", "aria-label": "Results", onclick: follow });
  const tree = treeDrawer(shell);
  const syntax = h("span.ek-problem.ek-spacer", { role: "alert" });
  const tools = h("div.ek-tools", primary("Try on real trials", tryOut, { title: "Ctrl+Enter" }), syntax);
  const body = h("div", h("div.ek-split.ek-coding", source, rubrics), results, tree.element);
  const { save, show } = editor(shell, { title: "Metrics", body, example: "allow a cent of rounding", draw, update });

  function draw(screen) {
    const scrolled = code?.element.scrollTop ?? 0;
    code = codeEditor(screen.code, tryOut);
    put(source, tools, code.element);
    code.element.scrollTop = scrolled;
    flush = autosave(source, code.input, (text) => save("write", { code: text }));
    source.classList.remove("ek-unsaved");
  }

  function update(screen) {
    syntax.textContent = screen.syntax ? `Line ${screen.syntax.line}: ${screen.syntax.message}` : "";
    if (screen.syntax && screen.code === code.input.value) code.paint([screen.syntax]);
    if (JSON.stringify(screen.metrics) === JSON.stringify(planned) || rubrics.querySelector(".ek-unsaved")) return;
    planned = screen.metrics;
    if (planned.length) put(rubrics, planned.map(rubric));
    else put(rubrics, h("div.ek-empty", "The plan has no metrics, so each one here is required."));
  }

  function rubric(metric) {
    function jump() {
      const defines = (line) =>
        line.startsWith(`def ${metric.name}(`) || line.replaceAll(" ", "").startsWith(`${metric.name}=`);
      const line = code.input.value.split("\n").findIndex(defines) + 1;
      if (line) code.goTo(line);
      else shell.tell(`The code does not define ${metric.name}.`);
    }
    const name = h("button.ek-link.ek-mono.ek-name", { onclick: jump, title: "Go to its code" }, metric.name);
    const passMark = h("span.ek-muted.ek-nowrap", `${metric.kind} ≥ ${metric.threshold}`);
    const heading = h("div.ek-heading", name, spacer(), passMark);
    return h("div.ek-rubric", heading, rubricField(shell, metric, `Rubric of ${metric.name}`));
  }

  async function tryOut() {
    flush();
    const tried = code.input.value;
    const checkup = await shell.job("Trying the metrics", "check", { code: tried });
    if (!checkup) return;
    fill(results, checkup.html).scrollIntoView({ block: "nearest" });
    if (tried === code.input.value) code.paint(checkup.problems);
  }

  async function follow(event) {
    const { line, trial } = event.target.closest("button")?.dataset ?? {};
    if (line) code.goTo(Number(line));
    if (trial) tree.open(await shell.ask("open", { key: JSON.parse(trial) }));
  }

  return show;
}
