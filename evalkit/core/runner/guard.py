"""What is checked and said before the first call. Isolation is not a sandbox, so that includes the tools' reach."""

from evalkit.core.progress import say
from evalkit.core.runner.job import Job
from evalkit.core.secrets import MASK
from evalkit.core.workspace import Workspace
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError

DANGEROUS = {"commands", "code"}


def check_set_up(workspace: Workspace, job: Job, cases: list[Case]) -> None:
    check_reach(workspace)
    for key in ("agent", "stubs"):
        if MASK in str(getattr(workspace.settings, key)):
            advice = f"Pass {key}= to Workspace again or, if the secret is made up, type it into that file."
            raise EvalkitError(f"A secret in {key} was left out of {workspace.path}/evalkit.toml. {advice}")
    if job.agent.target == str(workspace.path / "adapter.py"):
        say(f"Calling {job.agent.target} in place of the workspace's agent. Delete it to call the agent directly.")
    if (simulated := [case.test_id for case in cases if case.user]) and workspace.model is None:
        advice = "Name one with Workspace(path, model=...), or give the case fixed turns."
        raise EvalkitError(f"Case {simulated[0]} has a simulated user, which needs a model. {advice}")


def check_reach(workspace: Workspace) -> None:
    """List the tools that reach outside, and stop at any that runs commands or code without the user's leave."""
    profile, settings = workspace.profile, workspace.settings
    for warning in profile.warnings:
        say(warning)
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
