"""What can be learnt of an agent by reading its source."""

from collections.abc import Sequence

from msgspec import Struct

from evalkit.records.shown import Shown


class Found(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something in the source. `file` is relative to the analysed folder; `text` is a docstring or a prompt."""

    name: str
    file: str
    line: int
    end_line: int | None = None
    text: str = ""

    def __str__(self) -> str:
        return f"{self.name}  {self.file}:{self.line}"


class Parameter(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    annotation: str | None = None
    required: bool = True


class Function(Found, frozen=True, kw_only=True, omit_defaults=True):
    """A tool or an entry point.

    `symbol` is the dotted name of the function in `file` that implements it, if any. `reach` lists how it can
    act outside a trial: `commands`, `code`, `network`, `files`.
    """

    parameters: list[Parameter] = []
    symbol: str | None = None
    reach: list[str] = []

    def __str__(self) -> str:
        reach = f"  reaches {', '.join(self.reach)}" if self.reach else ""
        return f"{self.name}({', '.join(each.name for each in self.parameters)})  {self.file}:{self.line}{reach}"


class Profile(Struct, Shown, frozen=True, kw_only=True, omit_defaults=True):
    """An agent's parts, each with file and line. `libraries` are the top-level packages it imports."""

    framework: str | None = None
    libraries: list[str] = []
    entry_points: list[Function] = []
    tools: list[Function] = []
    prompts: list[Found] = []
    models: list[Found] = []
    sub_agents: list[Found] = []
    examples: list[Found] = []
    files: list[str] = []
    warnings: list[str] = []

    def __str__(self) -> str:
        sections: dict[str, Sequence[Found]] = {
            "Entry points": self.entry_points,
            "Tools": self.tools,
            "Prompts": self.prompts,
            "Models": self.models,
            "Sub-agents": self.sub_agents,
        }
        lines = [f"Framework: {self.framework or 'none found'}"]
        for title, parts in sections.items():
            lines += [f"{title}:", *(f"  {part}" for part in parts)] if parts else []
        return "\n".join([*lines, *(f"Warning: {warning}" for warning in self.warnings)])
