"""The one widget class, which carries any view to the browser and its requests back."""

import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

import anywidget
import traitlets

from evalkit.core.progress import Progress, watched_by
from evalkit.records.errors import Conflict, EvalkitError
from evalkit.views.markup import assets, render

PAGE = 100  # rows of a long list in one reply, as in list.js


class View:
    """What one widget shows and does, in plain Python. The browser calls its public methods by name.

    The last of `scripts` draws it. Methods named in `jobs` are slow, so they run on a thread and can be stopped.
    A method sets `changed` when the static form has to be drawn again.
    """

    scripts: tuple[str, ...]
    jobs: tuple[str, ...] = ()
    changed = False

    def screen(self, brief: bool = False) -> dict[str, Any]:
        """The data for the first screen. The brief one is part of the widget's state, which notebooks may save."""
        raise NotImplementedError

    def static(self) -> str:
        """HTML that reads without a kernel."""
        raise NotImplementedError


class Widget(anywidget.AnyWidget):
    """A live view. `on_change` is called when its static form is out of date."""

    first = traitlets.Dict().tag(sync=True)
    key = traitlets.Unicode().tag(sync=True)

    def __init__(self, view: View, on_change: Callable[[], None] = lambda: None) -> None:
        self.view, self._on_change = view, on_change
        self._job: Job | None = None
        self._esm = assets("dom.js", "shell.js", *view.scripts)
        self._css = assets("theme.css", "reading.css", "controls.css")
        # Requests wait behind every queued cell, so the first screen has to come with the widget.
        super().__init__(first=attempt(partial(view.screen, brief=True)))
        self.key = self.model_id
        self.on_msg(self._receive)

    def static(self) -> str:
        drawn = attempt(self.view.static)
        return drawn.get("result") or render("parts", "note", drawn["error"], "fail")

    def _receive(self, _: object, request: dict[str, Any], buffers: object) -> None:
        if request["action"] == "stop":
            if self._job:
                self._job.stopped = True
        elif request["action"] not in self.view.jobs:
            self._reply(request, self._attempt(request))
        elif self._job:
            self.send({"id": request["id"], "error": "This view is still at work. Wait for it, or press Stop."})
        else:
            self._job = Job(lambda news: self.send({"id": request["id"], "news": news}))
            threading.Thread(target=self._work, args=(self._job, request), daemon=True).start()

    def _work(self, job: "Job", request: dict[str, Any]) -> None:
        try:
            with watched_by(job):
                job.tell({})
                reply = self._attempt(request)
        except KeyboardInterrupt:
            reply = {"stopped": True}
        self._job = None
        self._reply(request, reply)

    def _attempt(self, request: dict[str, Any]) -> dict[str, Any]:
        return attempt(lambda: getattr(self.view, request["action"])(**request["args"]))

    def _reply(self, request: dict[str, Any], reply: dict[str, Any]) -> None:
        self.send({"id": request["id"], **reply})
        if self.view.changed:
            self.view.changed = False
            self._on_change()


class Job:
    """Passes slow work's progress to the browser, and stops the work when asked to."""

    def __init__(self, tell: Callable[[dict[str, Any]], None]) -> None:
        self.tell, self.stopped, self._told = tell, False, 0.0

    def say(self, message: str) -> None:
        self.tell({"said": message})

    def update(self, progress: Progress) -> None:
        if self.stopped:
            raise KeyboardInterrupt
        if time.monotonic() - self._told > 0.4:
            self._told = time.monotonic()
            self.tell({"text": str(progress), "share": progress.done / max(progress.total, 1)})


def attempt(work: Callable[[], Any]) -> dict[str, Any]:
    """The result, or the error for the widget to show: Jupyter would send it to a log that nobody reads."""
    try:
        return {"result": work()}
    except EvalkitError as error:
        return {"error": str(error), "conflict": isinstance(error, Conflict)}
    except (Exception, SystemExit) as error:
        return {"error": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}
