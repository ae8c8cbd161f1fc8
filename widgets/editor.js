// The frame of the plan, case and metric editors: state, undo, what changed, approval, revising by a sentence.

const STATES = {
  missing: "There is no file yet.",
  draft: "Nobody has edited or approved this draft.",
  edited: "Edited or written by a person, and not approved since.",
  approved: "A person has approved it as it is.",
  stale: "What it was drafted from has changed. Check it, then approve it, or draft again with redraft=True.",
};

/** `draw(screen)` builds the fields anew. `update(screen)` refreshes whatever is not being typed in. */
function editor(shell, { title, body, example, draw, update = () => {} }) {
  let reading; // the drawing that edits start from: see Editor.edit
  let [latest, inFlight, refused] = [null, 0, []];

  const [state, file, origin] = [h("span"), h("span.ek-muted.ek-mono.ek-name.ek-spacer"), h("div.ek-foot")];
  const [stale, panel] = [h("div.ek-notice"), h("div.ek-notice")];
  const undo = button("Undo", () => change("undo"));
  const changes = button("Changes", showChanges, { title: "What has changed since the draft" });
  const approve = primary("Approve", () => change("approve"));
  const sentence = h("input.ek-input.ek-spacer", { "aria-label": "Revision" });
  onEnter(sentence, revise);
  const bar = h("div.ek-bar", h("b.ek-title", title), state, file, h("div.ek-line", undo, changes, approve));
  const revising = h("div.ek-tools.ek-revising", sentence, button("Revise", revise));
  put(shell.root, bar, body, shell.notices, stale, panel, revising, origin);
  shell.follows = true;

  function heading(screen) {
    latest = screen.version;
    put(state, badge(screen.state)).title = STATES[screen.state];
    put(stale, screen.state === "stale" && h("div.ek-note.ek-stale", STATES.stale));
    file.textContent = screen.file;
    fill(origin, screen.origin);
    undo.disabled = !screen.undoable;
    approve.disabled = ["approved", "missing"].includes(screen.state);
    changes.disabled = screen.state === "missing";
    for (const control of revising.children) control.disabled = !screen.revisable;
    sentence.placeholder = `${screen.revisable ? "Or" : "With a model,"} say what to change: “${example}”`;
    update(screen);
  }

  function redraw(screen) {
    reading = { reading: uniqueId(), version: screen.version };
    refused = [];
    draw(screen);
    heading(screen);
  }

  async function send(name, args, insist = false) {
    inFlight++;
    const reply = await shell.request("edit", { change: name, args, ...reading, insist });
    inFlight--;
    return reply;
  }

  async function reload() {
    shell.dismiss();
    shell.settle(await shell.request("screen"), redraw);
  }

  /** Save one field, leaving the form as it is. */
  async function save(name, args) {
    const reply = await send(name, args);
    if (reply.result) heading(reply.result);
    if (reply.conflict) {
      const hint = { title: "Save your edit over the file as it is now. A copy of that is kept in drafts/." };
      refused.push([name, args]);
      shell.complain(reply, button("Reload", reload), button("Keep my edit", insist, hint));
    }
    return reply;
  }

  async function insist() {
    for (const [name, args] of [...refused]) await change(name, args, true);
  }

  /** Make a change after which the form is drawn again. Gives the screen, unless it failed. */
  async function change(name, args = {}, insist = false) {
    const reply = await send(name, args, insist);
    if (reply.error) return void shell.complain(reply, reply.conflict && button("Reload", reload));
    shell.dismiss();
    put(panel);
    redraw(reply.result);
    return reply.result;
  }

  function showPanel(heading, html, ...buttons) {
    const top = h("div.ek-line", h("b.ek-spacer", heading), buttons);
    const content = h("div.ek-stack", top, fill(h("div.ek-stack"), html));
    put(panel, notice("info", content)).scrollIntoView({ block: "nearest" });
  }

  async function showChanges() {
    const html = await shell.ask("changes");
    if (html) showPanel("Changes since the draft", html);
  }

  async function revise() {
    if (!sentence.value.trim()) return sentence.focus();
    const html = await shell.job("Revising", "revise", { sentence: sentence.value });
    const accept = primary("Accept", async () => (await change("accept")) && (sentence.value = ""));
    const discard = button("Discard", () => put(panel));
    if (html) showPanel("Proposed revision, not saved yet", html, discard, accept);
  }

  /** A screen that nobody asked for must not wipe what is being typed: saving that will report the conflict. */
  function show(screen) {
    if (inFlight) return;
    if (screen.version === latest) heading(screen);
    else if (!body.querySelector(".ek-unsaved")) redraw(screen);
  }

  return { save, change, show };
}
