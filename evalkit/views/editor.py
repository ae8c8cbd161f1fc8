"""What the editors of the plan, the cases and the metric code share: saving, undo, approval and revision."""

from collections import deque
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from evalkit.core.files import digest
from evalkit.core.store.drafts import Draft
from evalkit.records.errors import Conflict, EvalkitError
from evalkit.views.markup import render
from evalkit.views.widget import View

if TYPE_CHECKING:
    from evalkit.workflows.revision import Revision

File = TypeVar("File", bound=Draft)


class Editor(View, Generic[File]):
    """A view of one drafted file. Every change goes through `edit`, which refuses to overwrite what it has not seen."""

    jobs: tuple[str, ...] = ("revise",)

    def __init__(self, file: File) -> None:
        self.file, self.workspace = file, file.workspace
        self._written: dict[str, str] = {}
        self._undo: deque[tuple[str, str]] = deque(maxlen=50)  # the text before an edit, and the version after it
        self._revision: Revision | None = None

    def content(self) -> dict[str, Any]:
        """The part of the screen that shows the file."""
        raise NotImplementedError

    def screen(self, brief: bool = False) -> dict[str, Any]:
        # Read first: should the file change meanwhile, an old version only costs a reload, while a new one loses edits.
        version = self.file.version
        return {
            "version": version,
            "file": f"{self.workspace.path.name}/{self.file.filename}",
            "state": self.file.state,
            "origin": render("editors", "origin", self.file.origin.drafted),
            "revisable": self.workspace.model is not None and self.file.exists(),
            "undoable": self._undoable(version),
            **self.content(),
        }

    def edit(self, change: str, args: dict[str, Any], reading: str, version: str, insist: bool = False) -> Any:
        """Call the method `change` for a browser that drew the file at `version`, and give the new screen.

        `reading` names that drawing. Its own earlier edits are no conflict, even those it has had no answer to yet.
        """
        before = self.file.text
        if digest(before) != self._written.get(reading, version):
            if not insist:
                raise Conflict(f"{self.file.filename} was changed elsewhere, so this edit is not saved.")
            self.file.archive()
        result = getattr(self, change)(**args)
        self._written[reading] = after = self.file.version
        if change != "undo" and after != digest(before):
            self._undo.append((before, after))
        self.changed = True
        return self.screen() | {"result": result}

    def undo(self) -> None:
        if not self._undoable(self.file.version):
            raise EvalkitError(f"Nothing to undo: the last change to {self.file.filename} was not made here.")
        self.file.write(*self._undo[-1])
        self._undo.pop()

    def approve(self) -> None:
        self.file.approve()

    def changes(self) -> str:
        return render("parts", "diff", self.file.diff())

    def revise(self, sentence: str) -> str:
        from evalkit.workflows.revision import revise

        self._revision = revise(self.file, sentence)
        return render("records", "proposal", self._revision)

    def accept(self) -> None:
        if self._revision:
            self._revision.accept()

    def _undoable(self, version: str) -> bool:
        return bool(self._undo) and self._undo[-1][1] == version
