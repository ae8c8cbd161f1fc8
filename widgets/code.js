// A Python editor: a transparent textarea over a highlighted copy of its text.

const KEYWORDS =
  "and as assert async await break class continue def del elif else except finally for from global if import in is " +
  "lambda nonlocal not or pass raise return try while with yield";
const TOKENS = {
  comment: /#.*/,
  string: /(?:\b[rRbBfF]{1,2})?(?:"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)/,
  decorator: /@[\w.]+/,
  defined: /(?<=\b(?:def|class) )\w+/,
  keyword: new RegExp(`\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b`),
  constant: /\b(?:True|False|None|\d[\w.]*)\b/,
};
const TOKEN = new RegExp(
  Object.entries(TOKENS)
    .map(([name, { source }]) => `(?<${name}>${source})`)
    .join("|"),
  "g",
);

/** One element per line, with its tokens coloured. */
function highlight(text) {
  const lines = [h("div")];
  function write(part, kind) {
    part.split("\n").forEach((piece, index) => {
      if (index) lines.push(h("div"));
      lines.at(-1).append(kind ? h(`span.ek-${kind}`, piece) : piece);
    });
  }
  let done = 0;
  for (const { 0: token, index, groups } of text.matchAll(TOKEN)) {
    write(text.slice(done, index));
    const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
    write(token, kind);
    done = index + token.length;
  }
  write(text.slice(done));
  return lines;
}

/** `run` is called on Ctrl+Enter. Tab indents; Escape and then Tab leaves. */
function codeEditor(text, run) {
  const props = { value: text, spellcheck: false, autocapitalize: "off", "aria-label": "Metric code" };
  const input = h("textarea", { ...props, oninput: () => paint([]), onkeydown });
  const lines = h("div.ek-lines", { "aria-hidden": true });
  const element = h("div.ek-source", h("div.ek-sheet", lines, input));
  let escaped = false;

  /** Draw the text, with each of `problems` ({line, message}) at its line. */
  function paint(problems) {
    put(lines, highlight(input.value));
    for (const { line, message } of problems) {
      const row = lines.children[line - 1];
      if (row && !row.dataset.problem) row.dataset.problem = message.split("\n")[0].slice(0, 120);
    }
    // The sheet scrolls, with both layers in it. The textarea scrolls itself only when it has just run out of room.
    input.scrollTop = 0;
  }

  // execCommand is the only way to change a textarea that keeps the browser's own undo.
  const type = (typed) => document.execCommand(typed ? "insertText" : "delete", false, typed);

  function onkeydown(event) {
    const { value, selectionStart: start, selectionEnd: end } = input;
    const lineStart = start && value.lastIndexOf("\n", start - 1) + 1;
    const leaving = escaped;
    escaped = event.key === "Escape" || (escaped && event.key === "Shift");
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey || event.shiftKey)) run();
    else if (event.key === "Enter") {
      const line = value.slice(lineStart, start);
      type(`\n${line.match(/^[ \t]*/)[0]}${/[:([{]\s*$/.test(line) ? "    " : ""}`);
    } else if (event.key !== "Tab" || leaving) return;
    else if (start === end && !event.shiftKey) type("    ");
    else shift(lineStart, Math.max(end, lineStart + value.slice(lineStart).search(/[^ ]|$/)), event.shiftKey);
    event.preventDefault();
    event.stopPropagation();
  }

  function shift(start, end, left) {
    const block = input.value.slice(start, end);
    const shifted = left ? block.replace(/^ {1,4}/gm, "") : block.replace(/^(?=.)/gm, "    ");
    if (shifted === block) return;
    input.setSelectionRange(start, end);
    type(shifted);
    if (block.trim()) input.setSelectionRange(start, start + shifted.length);
  }

  function goTo(line) {
    const above = input.value.split("\n", line - 1);
    const at = above.reduce((sum, { length }) => sum + length + 1, 0);
    input.focus({ preventScroll: true });
    input.setSelectionRange(at, at);
    lines.children[line - 1]?.scrollIntoView({ block: "nearest" });
  }

  paint([]);
  return { element, input, paint, goTo };
}
