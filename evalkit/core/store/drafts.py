"""The life of a file that evalkit drafts and a person edits, under one rule: an edit is never lost."""

import difflib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import msgspec
from msgspec import Struct

from evalkit.core.files import as_json, digest, locked, read_text, write_file
from evalkit.core.progress import say
from evalkit.core.secrets import MASK
from evalkit.records.errors import Conflict, EvalkitError
from evalkit.records.shown import Shown
from evalkit.records.trace import Usage

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

State = Literal["missing", "draft", "edited", "approved", "stale"]


class Drafted(Struct, frozen=True, kw_only=True):
    """A fresh draft: its text, the model that wrote it (None for code), the skills loaded and what to know of it."""

    text: str
    model: str | None = None
    skills: list[str] = []
    usage: Usage = Usage()
    notes: list[str] = []


class Origin(Struct, frozen=True, kw_only=True):
    """Where a file came from. Kept in drafts/, to be committed with it.

    `request` is what the user asked of the stage and `basis` a digest of the other inputs, both as of the draft
    or of the later approval. `asked` is the latest request. `approved` is a digest of the approved text.
    """

    drafted: Drafted | None = None
    request: dict[str, Any] = {}
    asked: dict[str, Any] = {}
    basis: str | None = None
    approved: str | None = None


class Draft(Shown):
    """A live view of one workspace file. Every read goes to the disk and every change is saved at once."""

    filename: ClassVar[str]

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace = workspace
        self.path = workspace.path / self.filename
        self._lock_path = workspace.cache / f"{self.filename}.lock"
        self._origin_path = workspace.path / "drafts" / f"{self.path.stem}.json"

    def basis(self) -> Any:
        """The inputs, besides the request, that a draft of this file depends on."""
        raise NotImplementedError

    def exists(self) -> bool:
        return self.path.exists()

    @property
    def text(self) -> str:
        return read_text(self.path) if self.exists() else ""

    @property
    def version(self) -> str:
        """A digest of the text. Pass it to `write` to be sure that nobody has changed the file since."""
        return digest(self.text)

    @property
    def origin(self) -> Origin:
        if not self._origin_path.exists():
            return Origin()
        try:
            return msgspec.json.decode(read_text(self._origin_path), type=Origin)
        except msgspec.DecodeError as error:
            advice = f"Delete it; {self.filename} will be kept as your own."
            raise EvalkitError(f"{self._origin_path} is damaged ({error}). {advice}") from None

    @property
    def state(self) -> State:
        """`missing`, `draft`, `edited` (or written by hand), `approved`, or `stale` once its inputs have changed."""
        origin = self.origin
        if self.exists() and origin.basis and (origin.request, origin.basis) != (origin.asked, digest(self.basis())):
            return "stale"
        return self.review_state

    @property
    def review_state(self) -> State:
        """What a person has done with the file, stale or not."""
        if not self.exists():
            return "missing"
        origin, text = self.origin, self.text
        if origin.approved == digest(text):
            return "approved"
        return "draft" if origin.drafted and origin.drafted.text == text else "edited"

    def write(self, text: str, version: str | None = None) -> Self:
        """Save new text. Given the `version` that was read, refuse to overwrite a later change."""
        with locked(self._lock_path):
            if version is not None and version != self.version:
                raise Conflict(f"{self.path} was changed elsewhere. Reload it, then make your edit again.")
            write_file(self.path, text)
        return self

    def approve(self) -> Self:
        """Record that a person has read the file as it is now and accepts it."""
        if not self.exists():
            raise EvalkitError(f"There is no {self.path} to approve. Draft it or write it first.")
        origin = self.origin
        self._record(origin, approved=self.version, request=origin.asked, basis=digest(self.basis()))
        return self

    def diff(self, text: str | None = None) -> str:
        """What has changed since the draft or, given `text`, what saving that would change."""
        drafted = self.origin.drafted
        old, new = (drafted.text if drafted else "", self.text) if text is None else (self.text, text)
        return "\n".join(difflib.unified_diff(old.splitlines(), new.splitlines(), "before", "after", lineterm=""))

    def draft(self, request: dict[str, Any], make: Callable[[], Drafted], *, redraft: bool = False) -> Self:
        """Call `make` only if the file is missing, or unedited with changed inputs, or `redraft` is asked for."""
        origin, basis, version = self.origin, digest(self.basis()), self.version
        request = msgspec.json.decode(self.workspace.masker.json(as_json(request)))
        if self.exists() and not redraft:
            current = (origin.request, origin.basis) == (request, basis)
            if current or self.review_state != "draft":
                if origin.drafted and origin.asked != request:
                    self._record(origin, asked=request)
                if origin.drafted and not current:
                    say(f"Kept your {self.filename}, but its inputs have changed. Approve it, or pass redraft=True.")
                return self
        drafted = self.workspace.masker.data(make())
        if self.exists() and (redraft or self.review_state != "draft"):
            say(f"The old {self.filename} is kept as {self.archive()}.")
        origin = Origin(drafted=drafted, request=request, asked=request, basis=basis)
        if not self.exists():  # or a kill just after the write would leave a draft that passes for a person's work
            self._record(origin)
        self.write(drafted.text, version)
        self._record(origin)
        return self

    def archive(self) -> Path:
        """Keep a copy of the file as it is now, but for any real key that was typed into it."""
        text = self.text
        for key in self.workspace.masker.known_in(text):
            text = text.replace(key, MASK)
        copy = self._origin_path.with_name(f"{self.path.stem}-{self.version[:8]}{self.path.suffix}")
        write_file(copy, text)
        return copy

    def _record(self, origin: Origin, **changes: Any) -> None:
        encoded = msgspec.json.encode(msgspec.structs.replace(origin, **changes))
        write_file(self._origin_path, msgspec.json.format(encoded) + b"\n")

    def __repr__(self) -> str:
        return f"<{self.filename} ({self.state}) in {self.workspace.path}>"
