"""Isolation is not a sandbox, so tools that can act outside a trial are pointed out before the first call."""

from typing import TYPE_CHECKING

from evalkit.core.progress import say
from evalkit.records.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

DANGEROUS = {"commands", "code"}


def check_reach(workspace: "Workspace") -> None:
    """List the tools that reach outside, and stop at any that runs commands or code without the user's leave."""
    profile, settings = workspace.profile, workspace.settings
    reaching = [tool for tool in profile.tools if tool.reach and tool.name not in settings.stubs]
    listed = "".join(f"\n  {tool.name} ({tool.file}:{tool.line}): {', '.join(tool.reach)}" for tool in reaching)
    names = list(dict.fromkeys(tool.name for tool in reaching if DANGEROUS.intersection(tool.reach)))
    if undecided := [name for name in names if name not in settings.allow]:
        allow, stubs = [*settings.allow, *undecided], settings.stubs | dict.fromkeys(undecided, "ok")
        raise EvalkitError(
            f"Trials are not sandboxed, and {', '.join(undecided)} can run commands or code as you. Nothing was run. "
            f"These tools can reach outside a trial:{listed}\n"
            f"Decide once, here or in evalkit.toml. Either allow it, or give the value that it returns instead:\n"
            f"  ek.Workspace({str(workspace.path)!r}, allow={allow})\n"
            f"  ek.Workspace({str(workspace.path)!r}, stubs={stubs})\n"
            f"evalkit init and evalkit evaluate take {' '.join(f'--allow {name}' for name in allow)}"
        )
    if reaching:
        say(f"Trials are not sandboxed. These tools can reach outside them:{listed}")
    for warning in profile.warnings:
        say(warning)
