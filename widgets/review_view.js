// Scores to review: labelling and the run browser, as two tabs.

function view(shell) {
  const [trials, labels] = [trialBrowser(shell), labeller(shell)];
  let screens = 0;
  const tabs = new Map([
    [labels, button("Label", () => (choose(labels), labels.load()))],
    [trials, button("Trials", () => (choose(trials), shell.refresh()))],
  ]);
  const bar = h("div.ek-bar", trials.head, h("div.ek-line", ...tabs.values()));
  put(shell.root, bar, shell.notices, labels.element, trials.element);

  function choose(chosen) {
    for (const [part, tab] of tabs) {
      tab.setAttribute("aria-pressed", part === chosen);
      part.element.hidden = part !== chosen;
    }
  }

  return (screen) => {
    // Where there is something to label, a glimpse of the verdicts first would spoil it.
    if (++screens === 1) choose(screen.labelling.queue?.turn ? labels : trials);
    labels.show(screen.labelling);
    if (screens === 2 && !labels.element.hidden && labels.untouched()) labels.load();
    if (screens === 1 || !trials.element.hidden) trials.show(screen);
  };
}
