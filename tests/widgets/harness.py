"""A live widget on a bare page: the same Python and JavaScript as in a notebook, without the cost of Jupyter."""

import json
import queue

from evalkit.views.display import view_of
from evalkit.views.widget import Widget

HOST = """async ({script, style, state, name}) => {
  const listeners = new Set();
  let waiting = 0;
  async function listen() {
    while (waiting) {
      for (const message of JSON.parse(await window[`${name}_replies`]())) {
        if (!message.news) waiting--;
        listeners.forEach((listener) => listener(message));
      }
      if (waiting) await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }
  const model = {
    get: (key) => state[key],
    on: (event, listener) => event === "msg:custom" && listeners.add(listener),
    off: (event, listener) => listeners.delete(listener),
    async send(request) {
      await window[`${name}_request`](JSON.stringify(request));
      if (request.id && !waiting++) listen();
    },
  };
  document.head.append(Object.assign(document.createElement("style"), {textContent: style}));
  const el = document.body.appendChild(Object.assign(document.createElement("div"), {id: name}));
  const module = await import(URL.createObjectURL(new Blob([script], {type: "text/javascript"})));
  await module.default.render({model, el});
}"""


def mount(page, record):
    """Show a record's widget below whatever is on the page, and give its locator."""
    widget, replies = Widget(view_of(record)), queue.SimpleQueue()
    widget.send, name = replies.put, f"w{widget.key}"
    page.expose_function(f"{name}_request", lambda request: widget._receive(None, json.loads(request), []))
    page.expose_function(f"{name}_replies", lambda: json.dumps([replies.get() for _ in range(replies.qsize())]))
    state = json.loads(json.dumps({"first": widget.first, "key": widget.key}, allow_nan=False))
    page.evaluate(HOST, {"script": widget._esm, "style": widget._css, "state": state, "name": name})
    return page.locator(f"#{name}")
