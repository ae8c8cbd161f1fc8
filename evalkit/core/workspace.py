"""The folder that holds one evaluation."""

import os
import sys
import tomllib
from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from evalkit.core.files import StrPath, read_text, write_file
from evalkit.core.progress import say
from evalkit.core.project import Address, project_folder, relative
from evalkit.core.secrets import Masker
from evalkit.core.store.case_file import CaseFile
from evalkit.core.store.metric_file import MetricFile
from evalkit.core.store.plan_file import PlanFile
from evalkit.core.store.runs import Runs
from evalkit.records.errors import EvalkitError
from evalkit.records.profile import Profile
from evalkit.records.shown import Shown

if TYPE_CHECKING:
    from evalkit.core.model import Model

FORMAT = 1


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """evalkit.toml. Paths are relative to the workspace."""

    format: int = FORMAT
    agent: str | list[str] | None = None
    environment: str | None = None
    python: str | None = None
    source: str | None = None
    env_file: str | None = None
    model: str | None = None
    judge_model: str | None = None
    max_cost: float | None = None
    allow: list[str] = []
    stubs: dict[str, Any] = {}


class Workspace(Shown):
    """Open or create the folder that holds one evaluation: its settings, plan, cases, metrics, labels and runs.

    What you pass is saved in evalkit.toml, so `Workspace(path)` alone reopens it. Keys are never saved.

    agent        "file.py:name", "module:name", a URL, a command, or a function or agent object
    environment  a context manager that sets up a trial and yields a reader of the end state, named likewise
    python       the agent's interpreter or virtualenv, if not this one
    source       the agent's project folder; by default the nearest one above its file
    env_file     the agent's keys; by default the project's .env
    model        evalkit's own model for drafting and judging, a name or an `ek.Model`; nothing is sent without one
    judge_model  another model for judging
    max_cost     US dollars that this object's models may spend
    allow        names of tools that may run commands or code
    stubs        tools to replace during trials, each with the value it returns instead

        ws = ek.Workspace("evals/support", agent="support/agent.py:answer", model="claude-sonnet-5-6")
    """

    def __init__(
        self,
        path: StrPath,
        agent: Any = None,
        *,
        environment: Any = None,
        python: StrPath | None = None,
        source: StrPath | None = None,
        env_file: StrPath | None = None,
        model: "str | Model | None" = None,
        judge_model: "str | Model | None" = None,
        max_cost: float | None = None,
        allow: list[str] | None = None,
        stubs: dict[str, Any] | None = None,
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        self.cache = self.path / ".cache"
        self._live: dict[str, Any] = {}
        changes = _given(max_cost=max_cost, allow=allow, stubs=stubs)
        for key, address in _given(agent=agent, environment=environment).items():
            self._live[key] = Address.parse(address, Path.cwd())
            changes[key] = self._live[key].saved(self.path)
        for key, place in _given(python=python, source=source, env_file=env_file).items():
            changes[key] = relative(_existing(key, place), self.path)
        for key, chosen in _given(model=model, judge_model=judge_model).items():
            if isinstance(chosen, str):
                changes[key] = chosen
            else:  # Reopened by its name alone, it would send data to the default host and not the one chosen here.
                self._live[key], changes[key] = chosen, None
        if agent is not None and self._live["agent"].kind in ("module", "command") and source is None:
            changes["source"] = self._read().source or relative(Path.cwd(), self.path)
        self._save(changes)
        self.plan, self.cases, self.metrics = PlanFile(self), CaseFile(self), MetricFile(self)
        self.runs = Runs(self)

    def changed(self, **settings: Any) -> "Workspace":
        """This workspace with some settings changed and saved. It keeps an agent or a model that is only in memory."""
        unsaved = {key: held for key, held in self._live.items() if not getattr(self.settings, key)}
        kept = {key: held.target if isinstance(held, Address) else held for key, held in unsaved.items()}
        kept |= {key: getattr(self.settings, key) for key in self._masked}
        return Workspace(self.path, **kept | _given(**settings))

    @property
    def agent(self) -> Address | None:
        return self._address("agent")

    @property
    def adapter(self) -> Address | None:
        """`answer` in adapter.py, which is called in the agent's place whenever that file is there."""
        file = self.path / "adapter.py"
        return Address("file", file, "answer") if file.is_file() else None

    @property
    def environment(self) -> Address | None:
        return self._address("environment")

    @property
    def python(self) -> Path:
        python = self._place(self.settings.python) or Path(sys.executable)
        return python / ("Scripts/python.exe" if os.name == "nt" else "bin/python") if python.is_dir() else python

    @property
    def source(self) -> Path | None:
        if source := self._place(self.settings.source):
            return source
        agent = self.agent
        return project_folder(agent.target) if agent and agent.kind == "file" else None

    @property
    def env_file(self) -> Path | None:
        default = self.source / ".env" if self.source else None
        return self._place(self.settings.env_file) or (default if default and default.is_file() else None)

    @property
    def variables(self) -> dict[str, str]:
        """What `env_file` sets."""
        if self.env_file is None:
            return {}
        from dotenv import dotenv_values

        values = dotenv_values(stream=StringIO(read_text(self.env_file)))
        return {name: value for name, value in values.items() if value is not None}

    @property
    def masker(self) -> Masker:
        return Masker(self.variables | {"agent": str(self.settings.agent)})

    @property
    def profile(self) -> Profile:
        """What the agent's source shows as it is now, with files relative to `source`."""
        from evalkit.core.analysis import profile_of

        return self.masker.data(profile_of(self.agent, self.source))

    @cached_property
    def model(self) -> "Model | None":
        """The model that drafts and explains, or None if none is named here or by EVALKIT_MODEL."""
        return self._model(self._live.get("model") or self.settings.model or os.environ.get("EVALKIT_MODEL"))

    @cached_property
    def judge_model(self) -> "Model | None":
        return self._model(self._live.get("judge_model") or self.settings.judge_model) or self.model

    def _model(self, chosen: "str | Model | None") -> "Model | None":
        if not chosen:
            return None
        from evalkit.core.model import Model

        return (Model(chosen) if isinstance(chosen, str) else chosen).within(self)

    def _address(self, key: str) -> Address | None:
        saved = getattr(self.settings, key)
        return self._live.get(key) or (Address.parse(saved, self.path) if saved else None)

    def _place(self, saved: str | None) -> Path | None:
        # Not resolve(): a virtualenv's python is a link, and following it would leave the virtualenv.
        return Path(os.path.normpath(self.path / Path(saved).expanduser())) if saved else None

    def _read(self) -> Settings:
        file = self.path / "evalkit.toml"
        if not file.exists():
            return Settings()
        try:
            data = tomllib.loads(read_text(file))
            if isinstance(data.get("format"), int) and data["format"] != FORMAT:
                raise EvalkitError(f"{file} has format {data['format']!r}; this evalkit reads {FORMAT}. Upgrade it.")
            return msgspec.convert(data, Settings)
        except (ValueError, RecursionError) as error:
            names = ", ".join(Settings.__struct_fields__)
            raise EvalkitError(f"{file}: {error}. Correct it; the settings are {names}.") from None

    def _save(self, changes: dict[str, Any]) -> None:
        file, before = self.path / "evalkit.toml", self._read()
        try:
            self.settings = msgspec.convert(msgspec.structs.asdict(before) | changes, Settings)
        except msgspec.ValidationError as error:
            raise EvalkitError(f"Workspace: {error}. Correct that argument.") from None
        # A URL, a command or a stub may hold a key. What the user wrote in the file by hand stays as it is.
        fresh = {key: value for key, value in _given(**changes).items() if value != getattr(before, key)}
        typed = {key: fresh[key] for key in ("agent", "stubs") if key in fresh}
        masked = self.masker.data(typed) if typed else {}
        self._masked = [key for key in typed if masked[key] != typed[key]]
        changes |= {key: masked[key] for key in self._masked}
        if file.exists() and all(value == getattr(before, key) for key, value in changes.items()):
            return
        for key in self._masked:
            say(f"A secret in {key} is left out of {file}, so pass {key}= whenever you open this workspace.")
        self._write(changes)

    def _write(self, changes: dict[str, Any]) -> None:
        """Change evalkit.toml, keeping its comments. None removes a setting."""
        import tomlkit

        file = self.path / "evalkit.toml"
        document = tomlkit.parse(read_text(file) if file.exists() else f"format = {FORMAT}\n")
        for key, value in changes.items():
            try:
                if value is None:
                    document.pop(key, None)
                else:
                    document[key] = value
            except ValueError:
                raise EvalkitError(f"{key} cannot be saved in {file}. Use JSON data that holds no None.") from None
        if not (self.path / ".gitignore").exists():
            write_file(self.path / ".gitignore", "runs/\n.cache/\n")
        write_file(file, tomlkit.dumps(document))

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"


def require_workspace(given: object) -> None:
    if not isinstance(given, Workspace):
        raise EvalkitError(f"This takes a workspace first, not {given!r:.80}. Open one with ek.Workspace(folder).")


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _existing(key: str, place: StrPath) -> Path:
    path = Path(place).expanduser().absolute()
    if not path.exists():
        raise EvalkitError(f"{key}={str(place)!r}: there is nothing at {path}. Check the path.")
    return path
