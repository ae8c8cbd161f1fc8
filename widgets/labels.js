// Labelling: read a transcript, press a key, and only then see what the judge said.

const ANSWERS = [
  ["pass", "Pass", "p"],
  ["fail", "Fail", "f"],
  ["unknown", "Unsure", "u"],
];

function labeller(shell) {
  let [which, keys, at, given, flushNote] = ["sample", [], 0, null, null];

  const metric = h("select.ek-input", { "aria-label": "Metric to label", onchange: () => load(which) });
  const queues = [
    ["sample", "Random sample"],
    ["disagreements", "Disagreements"],
  ].map(([value, label]) => h("button.ek-chip", { value, onclick: () => load(value) }, label, h("b")));
  const rater = h("input.ek-input", { size: 8, "aria-label": "Rater", title: "The name saved with your labels" });
  const tally = h("span.ek-muted", { role: "status" });
  const rubric = h("div");
  const verdict = h("div.ek-stack", { "aria-live": "polite" });
  const noteBox = h("div.ek-spacer.ek-remark");
  const answers = ANSWERS.map(([value, label, key]) =>
    h(
      `button.ek-button.ek-answer.ek-${value}`,
      { value, onclick: () => answer(value) },
      `${SIGNS[value]} ${label}`,
      h("kbd", key.toUpperCase()),
    ),
  );
  const back = button(["Back", h("kbd", "K")], () => go(at - 1));
  const next = button(["Next", h("kbd", "J")], () => go(at + 1));
  const tree = spanTree(shell);
  const answering = h("div.ek-body.ek-stack.ek-answering", h("div.ek-line", answers, noteBox, back, next), verdict);
  const desk = h("div", tree.element, answering);
  const finished = h("div.ek-empty", { hidden: true });
  const tools = h("div.ek-tools", metric, queues, spacer(), tally, rater);
  const region = { tabIndex: 0, role: "region", "aria-label": "Labelling", onkeydown };
  const element = h("div.ek-labelling", region, tools, rubric, desk, finished);

  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
    if (event.target.matches("input, textarea, select")) {
      if (["Enter", "Escape"].includes(event.key) && noteBox.contains(event.target))
        element.focus({ preventScroll: true });
      return;
    }
    const actions = { j: () => go(at + 1), k: () => go(at - 1), n: () => noteBox.firstChild.focus() };
    for (const [status, , key] of ANSWERS) actions[key] = () => answer(status);
    const act = actions[event.key.toLowerCase()];
    if (!act) return;
    event.preventDefault();
    act();
  }

  async function load(queue) {
    const reply = await shell.ask("queue", { metric: metric.value, which: queue });
    if (reply) showQueue(reply, queue);
  }

  function showQueue(queue, name) {
    [which, keys] = [name, queue.keys];
    for (const chip of queues) chip.setAttribute("aria-pressed", chip.value === which);
    put(rubric, queue.rubric && h("div.ek-tools", h("div.ek-spacer", rubricField(shell, queue.rubric))));
    showProgress(queue);
    showTurn(queue.turn, 0);
  }

  function showProgress(progress) {
    tally.textContent = progress.tally;
    queues[1].lastChild.textContent = progress.disagreements;
  }

  /** `at` moves only with what is drawn, so a key always labels the transcript in sight. */
  async function go(index) {
    if (index < 0 || !keys.length) return;
    flushNote();
    if (index >= keys.length) return load(which);
    const asked = keys;
    const turn = await shell.ask("turn", { metric: metric.value, key: keys[index] });
    if (turn && asked === keys) showTurn(turn, index);
  }

  function showTurn(turn, index) {
    const focused = element.contains(document.activeElement);
    [at, desk.hidden, finished.hidden] = [index, !turn, Boolean(turn)];
    finished.textContent = which === "sample" ? "Every trial has a label." : "No label disagrees with the verdict.";
    if (turn) drawTurn(turn);
    if (focused && document.activeElement !== metric) element.focus({ preventScroll: true });
  }

  function drawTurn(turn) {
    const note = h("input.ek-input", { value: turn.note, placeholder: "Note (N)", "aria-label": "Note", dir: "auto" });
    const label = { metric: metric.value, key: keys[at], sampled: which === "sample", status: turn.status, note };
    given = label;
    flushNote = autosave(put(noteBox, note), note, () => (label.status ? save(label) : {}), { onLeave: true });
    back.disabled = at === 0;
    tree.show(turn.tree);
    reveal(turn);
  }

  function reveal({ status, verdict: html }) {
    for (const choice of answers) choice.setAttribute("aria-pressed", choice.value === status);
    next.classList.toggle("ek-primary", Boolean(status));
    if (html) fill(verdict, html);
    else put(verdict, h("div.ek-muted", "Any verdict on this trial stays hidden until you have given yours."));
  }

  async function save(label) {
    const reply = await shell.request("label", { ...label, note: label.note.value, rater: rater.value });
    if (reply.error) shell.complain(reply);
    else showProgress(reply.result);
    if (reply.result && label === given) reveal(reply.result);
    return {};
  }

  function answer(status) {
    if (desk.hidden) return;
    given.status = status;
    save(given);
  }

  /** The queue that came with the first screen is brief, and labels may have been given since. */
  function show({ metrics, rater: name, queue }) {
    const choices = metrics.map((value) => [value, value]);
    offer(metric, choices);
    rater.value ||= name;
    if (queue) showQueue(queue, "sample");
  }

  return { element, show, load: () => load(which), untouched: () => at === 0 && !given?.status && !given?.note.value };
}
