// Form fields that save as they are edited and show their own problems.

/**
 * Wire `control` so that `save(value)`, which gives Python's reply, follows each edit: after a pause in typing or,
 * with `onLeave`, only once the field is left. Until it is saved, `box` has the class ek-unsaved.
 */
function autosave(box, control, save, { onLeave = false } = {}) {
  const problem = h("div.ek-problem", { role: "alert" });
  const read = () => (control.type === "checkbox" ? control.checked : onLeave ? control.value.trim() : control.value);
  let sent = read();

  async function flush() {
    const value = read();
    if (value === sent) return problem.textContent || box.classList.remove("ek-unsaved");
    sent = value;
    const { error, conflict } = await save(value);
    if (value !== read()) return;
    if (error && !conflict) sent = undefined; // a full disk may be gone by the next try
    problem.textContent = error ?? "";
    control.setAttribute("aria-invalid", Boolean(error));
    box.classList.toggle("ek-unsaved", Boolean(error));
  }

  control.addEventListener("input", () => box.classList.add("ek-unsaved"));
  if (!onLeave) control.addEventListener("input", debounced(flush, 400));
  control.addEventListener("change", flush);
  box.append(problem);
  return flush;
}

/** `kind` is "text", "name", "number", "area", "json", "check", or an object of labels by value. */
function field(label, kind, value, save, props = {}) {
  const control = Object.assign(controlFor(kind, value, props), { id: uniqueId() });
  const style = typeof kind === "object" ? "choice" : kind;
  const box = h(`div.ek-field.ek-as-${style}`, h("label.ek-label", { htmlFor: control.id }, label), control);
  autosave(box, control, save, { onLeave: kind === "name" });
  return box;
}

function controlFor(kind, value, props) {
  if (typeof kind === "object") return Object.assign(offer(h("select.ek-input"), Object.entries(kind)), { value });
  if (kind === "check") return h("input", { type: "checkbox", checked: value, ...props });
  if (kind === "area") return h("textarea.ek-input", { value, rows: 2, dir: "auto", ...props });
  if (kind === "json") return h("textarea.ek-input.ek-mono", { value, rows: 2, spellcheck: false, ...props });
  return h("input.ek-input", { value: value ?? "", inputMode: kind === "number" ? "decimal" : "text", ...props });
}

/** A rubric shown beside something else. Python is told the old wording, and refuses if the plan's differs. */
function rubricField(shell, metric, label = "Rubric") {
  return field(label, "area", metric.rubric, async (after) => {
    const before = metric.rubric;
    metric.rubric = after;
    const reply = await shell.request("reword", { metric: metric.name, before, after });
    if (reply.error) metric.rubric = before;
    return reply;
  });
}

/**
 * For something that Python knows by a name which can be edited. Gives `named(send, renamed)`, which calls `send` with
 * the name once any renaming under way has been accepted or refused: guessing could send an edit to a namesake.
 */
function renamable(name) {
  let current = Promise.resolve(name);
  return (send, renamed) => {
    const [before, reply] = [current, current.then(send)];
    if (renamed !== undefined) current = reply.then(({ error }) => (error ? before : renamed));
    return reply;
  };
}
