"""What a trial's process needs to know to trace the agent."""

import re
import sys
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from evalkit.core.analysis import profile_of
from evalkit.core.capture.lending import lend_tracing
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError
from evalkit.records.profile import Function, Profile


def capture_settings(workspace: Workspace, source: Path | None = None) -> dict[str, Any]:
    """The JSON data that `inside.capture.install` takes. `source` is a changed copy of the project to run instead."""
    profile, stubs = _profile(workspace, source), workspace.settings.stubs
    _check_stubs(workspace, profile)
    source = source or workspace.source
    tools = [
        {
            "name": tool.name,
            "file": tool.file,
            "line": tool.line,
            "symbol": tool.symbol or "",
            "parameters": [parameter.name for parameter in tool.parameters],
            "imported": tool.name in stubs and source is not None and _imported(tool, profile, source),
        }
        for tool in profile.tools
    ]
    lent = lend_tracing(workspace.cache, profile.libraries) if workspace.python != Path(sys.executable) else None
    return {"libraries": profile.libraries, "tools": tools, "stubs": stubs, "lent": lent}


def _profile(workspace: Workspace, source: Path | None) -> Profile:
    agent, original = workspace.agent, workspace.source
    if source is None or agent is None or original is None:
        return workspace.profile
    if agent.kind == "file" and agent.target.is_relative_to(original):
        agent = replace(agent, target=source / agent.target.relative_to(original))
    return profile_of(agent, source)


def _check_stubs(workspace: Workspace, profile: Profile) -> None:
    for name in workspace.settings.stubs:
        found = [tool for tool in profile.tools if tool.name == name]
        if workspace.agent and workspace.agent.kind in ("command", "http"):
            reason = "the agent runs in a process of its own"
        elif not found:
            reason = f"the agent has no such tool (it has: {', '.join(tool.name for tool in profile.tools) or 'none'})"
        elif not all(tool.symbol for tool in found):
            reason = "its code is not a function in the agent's project"
        else:
            continue
        raise EvalkitError(
            f"The stub for {name!r} cannot be applied: {reason}. Nothing was run. Correct or remove it under [stubs] "
            f"in {workspace.path / 'evalkit.toml'}; an environment can replace what a stub cannot."
        )


def _imported(tool: Function, profile: Profile, source: Path) -> bool:
    """Whether the tool's file, if it is not loaded with the agent, can only be loaded by an import later on."""
    texts = {name: (source / name).read_bytes() for name in profile.files if (source / name).is_file()}
    scripts = [PurePosixPath(name).name.encode() for name in texts if name.endswith(".py")]
    # A file that is named in a string may be run as a server, and import the tool there, out of our reach.
    if any(script + quote in text for script in scripts for quote in (b'"', b"'") for text in texts.values()):
        return False
    file = PurePosixPath(tool.file)
    module = file.parent.name if file.stem == "__init__" else file.stem
    statement = re.compile(rf"^[ \t]*(?:from|import) [^#\n]*\b{re.escape(module)}\b".encode(), re.MULTILINE)
    return any(statement.search(text) for name, text in texts.items() if name != tool.file)
