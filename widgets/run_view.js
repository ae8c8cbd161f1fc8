// The run browser.

function view(shell) {
  const trials = trialBrowser(shell);
  put(shell.root, h("div.ek-bar", trials.head, trials.buttons), shell.notices, trials.element);
  return trials.show;
}
