"""What can be learnt of an agent by reading its source."""

from msgspec import Struct

from evalkit.records.shown import Shown


class Found(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something in the source. `file` is relative to the analysed folder; `text` is a docstring or a prompt."""

    name: str
    file: str
    line: int
    end_line: int | None = None
    text: str = ""


class Parameter(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    annotation: str | None = None
    required: bool = True


class Function(Found, frozen=True, kw_only=True, omit_defaults=True):
    """A tool or an entry point.

    `symbol` is its dotted name within `file`, where Python code implements it. `reach` lists how it can act
    outside a trial: `commands`, `code`, `network`, `files`.
    """

    parameters: list[Parameter] = []
    symbol: str | None = None
    reach: list[str] = []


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
