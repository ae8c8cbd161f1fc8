// The workspace overview.

function view(shell) {
  const body = h("div", { onclick });
  let drawn;
  put(shell.root, body, shell.notices);
  shell.follows = true;

  async function onclick(event) {
    const next = event.target.closest("[data-stage]");
    if (!next) return;
    await shell.job(next.textContent, "advance", { stage: next.dataset.stage });
    shell.refresh();
  }

  return ({ html }) => html !== drawn && fill(body, (drawn = html));
}
