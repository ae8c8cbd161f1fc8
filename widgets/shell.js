// What every widget has: a frame, requests to Python, and a place for errors and progress.
// Each view's last script defines `view(shell)`, which builds it and returns a function that shows a screen.

export default {
  async render({ model, el }) {
    // With no kernel a widget could save nothing, so it gives way to its static form.
    const own = await model.widget_manager?.get_model?.(model.get("key")).catch(() => null);
    const giveWay = () => own?.comm_live === false && put(el, h("span.ek-unconnected"));
    if (giveWay()) return;
    model.on("comm_live_update", giveWay);

    const shell = connect(model);
    const show = view(shell);
    const twin = `.ek-of-${model.get("key")}`;
    const hideTwin = h("style", `${twin}, .jp-OutputArea-child:has(${twin}) { display: none !important; }`);
    put(el, hideTwin, shell.root);
    shell.settle(model.get("first"), show);

    let [visible, asking] = [true, false];
    shell.refresh = async () => {
      if (asking) return;
      asking = true;
      const reply = await shell.request("screen", {}, { quiet: true });
      asking = false;
      shell.settle(reply, show);
    };
    shell.refresh();
    if (!shell.follows) return shell.close;

    // Files are the truth, so look again whenever a person may be about to read or edit them.
    const watcher = new IntersectionObserver((entries) => {
      if (!visible && entries.at(-1).isIntersecting) shell.refresh();
      visible = entries.at(-1).isIntersecting;
    });
    watcher.observe(shell.root);
    shell.root.addEventListener("pointerenter", shell.refresh);
    shell.root.addEventListener("focusin", (event) => shell.root.contains(event.relatedTarget) || shell.refresh());
    shell.afterCell = () => visible && shell.refresh();
    return () => (watcher.disconnect(), shell.close());
  },
};

function connect(model) {
  const [link, problem, progress] = [1, 2, 3].map(() => h("div.ek-notice", { role: "status" }));
  const root = h("div.ek.ek-card.ek-live", { onkeydown: keepKeys });
  const pending = new Map();
  let unreadable = false;

  const shell = {
    root,
    notices: h("div.ek-notices", link, problem, progress),

    /** Python's whole reply: {result}, {error} or {stopped}. */
    request(action, args = {}, { quiet = false, onNews } = {}) {
      const id = uniqueId();
      const slow = quiet ? null : setTimeout(() => put(link, h("div.ek-note.ek-warning", WAITING)), 1500);
      return new Promise((resolve) => {
        pending.set(id, { resolve, slow, onNews });
        model.send({ id, action, args });
      });
    },

    /** The result. After an error, which is shown, it is undefined. */
    async ask(action, args, options) {
      const reply = await shell.request(action, args, options);
      if (reply.error) shell.complain(reply);
      return reply.result;
    },

    /** Like `ask`, for slow work: shows its progress, with a button that stops it. */
    async job(label, action, args, onNews = () => {}) {
      const text = h("span", `${label}…`);
      const meter = h("progress", { "aria-label": label });
      const stop = button("Stop", () => {
        stop.disabled = true;
        model.send({ action: "stop" });
      });
      const said = h("div.ek-stack");
      const line = h("div.ek-line", meter, text, spacer(), stop);
      if (progress.querySelector("progress")) return;
      shell.dismiss();
      put(progress, h("div.ek-note.ek-info", line, said));
      const reply = await shell.request(action, args, {
        onNews(news) {
          if (news.text) [text.textContent, meter.value] = [news.text, news.share];
          if (news.said) said.append(h("div.ek-text", news.said));
          onNews();
        },
      });
      put(progress);
      if (reply.stopped) said.append(h("div", "Stopped. What had finished is saved."));
      if (said.hasChildNodes()) put(progress, notice("info", said));
      if (reply.error) shell.complain(reply);
      return reply.result;
    },

    complain({ error, traceback }, ...choices) {
      const details = traceback && h("details", h("summary", "Traceback"), h("pre.ek-code", traceback));
      put(problem, notice("fail", h("div", { role: "alert" }, h("div.ek-text", error), details), ...choices));
    },
    tell: (message) => put(problem, notice("info", message)),
    dismiss: () => put(problem),

    /** Show a screen, or why there is none. That error goes away by itself once the file is mended. */
    settle(reply, show) {
      if (reply.error) shell.complain(reply);
      else if (unreadable) shell.dismiss();
      unreadable = Boolean(reply.error);
      root.classList.toggle("ek-unreadable", unreadable);
      if (!unreadable) show(reply.result);
    },
    close: () => model.off("msg:custom", receive),
  };

  function receive(message) {
    if (message.after_cell) return shell.afterCell?.();
    const waiting = pending.get(message.id);
    if (!waiting) return;
    clearTimeout(waiting.slow);
    put(link);
    if (message.news) return waiting.onNews(message.news);
    pending.delete(message.id);
    waiting.resolve(message);
  }

  model.on("msg:custom", receive);
  return shell;
}

const WAITING =
  "Waiting for the kernel, so this is not done or saved yet. If it has been restarted, run the cell again.";

/** To the notebook, plain keys are commands that add and delete cells. Shortcuts such as Ctrl+S still reach it. */
function keepKeys(event) {
  if (!event.ctrlKey && !event.metaKey) event.stopPropagation();
}

function notice(tone, content, ...choices) {
  const close = h("button.ek-icon", { "aria-label": "Dismiss", onclick: () => note.remove() }, "✕");
  const note = h(`div.ek-note.ek-closable.ek-${tone}`, h("div.ek-spacer", content), choices, close);
  return note;
}
