"""Skills: the folders that hold every drafting and judging prompt. A workspace's own skills/ overrides ours."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from ruamel.yaml.error import YAMLError

from evalkit.core.files import bundled, digest, read_text, yaml_reader
from evalkit.records.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Skill:
    """A skill as it was when loaded. `body` is SKILL.md after its frontmatter; `files` holds each file's text."""

    name: str
    description: str
    metadata: dict[str, str]
    body: str
    files: dict[str, str]

    @property
    def version(self) -> str:
        """A digest of every file, which changes with any edit."""
        return digest(self.files)

    def read(self, file: str) -> str:
        """The text of one of the skill's files, such as "references/tools.md"."""
        if file not in self.files:
            raise EvalkitError(f"Skill {self.name} has no file {file}. It has {', '.join(self.files)}.")
        return self.files[file]

    def render(self, template: str, /, **variables: Any) -> str:
        """Fill in a Jinja template, named by its path in the skill. It may call `fence(label, text)`."""
        try:
            return _compiled(self.read(template)).render(variables).strip()
        except jinja2.TemplateError as error:
            line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            given = ", ".join(variables) or "no variables"
            raise EvalkitError(f"Skill {self.name}, {template}{line}: {error}. Correct it; it gets {given}.") from None


def load_skill(name: str, workspace: "Workspace | None" = None) -> Skill:
    """Read a skill. Each file in the workspace's skills/NAME takes the place of the bundled file of that name."""
    paths = {file: path for root in _roots(workspace) for file, path in _files_in(root / name).items()}
    if "SKILL.md" not in paths:
        raise EvalkitError(f"There is no skill {name!r}. The skills are {', '.join(_names(workspace))}.")
    files = {file: read_text(path) for file, path in sorted(paths.items())}
    found = FRONTMATTER.fullmatch(files["SKILL.md"])
    try:
        header = yaml_reader().load(found[1]) if found else None
    except YAMLError as error:
        raise EvalkitError(f"{paths['SKILL.md']}: the frontmatter is not YAML ({error}). Correct it.") from None
    if not (found and isinstance(header, dict) and header.get("name") == name and header.get("description")):
        raise EvalkitError(f"{paths['SKILL.md']} must begin with `name: {name}` and `description:` between --- lines.")
    if not isinstance(metadata := header.get("metadata") or {}, dict):
        raise EvalkitError(f"{paths['SKILL.md']}: metadata must be a mapping of names to text. Correct it.")
    metadata = {str(key): str(value) for key, value in metadata.items()}
    return Skill(name, str(header["description"]).strip(), metadata, found[2].strip(), files)


def list_skills(workspace: "Workspace | None" = None) -> list[Skill]:
    """The bundled skills and the workspace's own, by name."""
    return [load_skill(name, workspace) for name in _names(workspace)]


def fence(label: str, text: str) -> str:
    """Mark untrusted text as data. The tag holds a hash of the text, so nothing inside can close it."""
    tag = f"{label}-{digest(text.encode(errors='replace'))[:12]}"
    return f"<{tag}>\n{text}\n</{tag}>"


def _roots(workspace: "Workspace | None") -> list[Path]:
    return [bundled("skills"), *([workspace.path / "skills"] if workspace else [])]


def _names(workspace: "Workspace | None") -> list[str]:
    return sorted({file.parent.name for root in _roots(workspace) for file in root.glob("*/SKILL.md")})


def _files_in(folder: Path) -> dict[str, Path]:
    texts = (path for path in folder.rglob("*") if path.suffix in (".md", ".j2", ".jinja", ".py", ".yaml", ".txt"))
    named = {path.relative_to(folder).as_posix(): path for path in texts}
    return {file: path for file, path in named.items() if "/." not in f"/{file}"}


@lru_cache(maxsize=128)
def _compiled(source: str) -> jinja2.Template:
    environment = SandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(source, globals={"fence": fence})
