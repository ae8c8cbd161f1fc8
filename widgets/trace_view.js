// A span tree on its own.

function view(shell) {
  const tree = spanTree(shell);
  let shown = false;
  put(shell.root, shell.notices, tree.element);
  return (screen) => {
    tree.show(screen, shown);
    shown = true;
  };
}
