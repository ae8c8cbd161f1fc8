"""Writing metrics.py, trying it, and having it repaired."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from evalkit.core.analysis.file_tools import shareable_text
from evalkit.core.drafting.api_docs import api_docs
from evalkit.core.drafting.context import Context, expected_in
from evalkit.core.graders.checks.grounding import origins_in
from evalkit.core.progress import say
from evalkit.core.prompts.skills import load_skill
from evalkit.core.selfcheck.checkup import check_code
from evalkit.core.selfcheck.findings import Checkup, Finding
from evalkit.core.selfcheck.safety import MODULES, unsafe_in
from evalkit.core.store.drafts import Drafted
from evalkit.core.store.plan_file import plan_text
from evalkit.core.workspace import Workspace
from evalkit.records.errors import ModelError
from evalkit.records.trial import Trial, calls_in
from evalkit.records.wording import shortened

MOST_STATED = 20
NUMBER = re.compile(r"(?<![\w.{:-])\d+(?:\.\d+)?(?![\w}]|\. [A-Z])")
GUARD = """\
# The drafted code below could reach files, the network or processes, so it must not run as it stands.
raise RuntimeError("This draft was rejected as unsafe. Redraft it, or read it, mend it and delete this line.")
"""


class CodeReply(BaseModel):
    code: str = Field(description="The whole of metrics.py")


@dataclass(frozen=True)
class Version:
    code: str
    checkup: Checkup


def write_metrics(context: Context, instruction: str = "") -> Drafted:
    """The last of `versions`, with whatever it still fails as its notes."""
    spent = context.spent
    *_, last = versions(context, instruction)
    if last.checkup.unsafe:
        last = _checked(context, GUARD + last.code)
    return context.drafted(last.code, [str(finding) for finding in last.checkup.findings], spent)


def versions(context: Context, instruction: str = "") -> Iterator[Version]:
    """The first draft, or the saved code changed as `instruction` says, and then each repair of it."""
    if context.workspace.model is None:
        yield _checked(context, _by_code(context))
        return
    current = context.workspace.metrics.text.removeprefix(GUARD) if instruction else ""
    version = _checked(context, _by_model(context, current=current, instruction=instruction))
    yield version
    for _ in range(context.repairs):
        if not (findings := [finding for finding in version.checkup.findings if _in_code(finding, context)]):
            return
        try:
            code = _by_model(context, current=version.code, findings=findings)
        except ModelError as error:
            say(f"The drafted code could not be repaired. {error}")
            return
        if code == version.code:
            return
        version = _checked(context, code)
        yield version


def _checked(context: Context, code: str) -> Version:
    if context.checked:
        return Version(code, check_code(context.workspace, code, context.plan, context.trials))
    with suppress(SyntaxError, ValueError):  # unchecked code is still never unsafe code
        return Version(code, Checkup(findings=list(unsafe_in(ast.parse(code)))))
    return Version(code, Checkup())


def _in_code(finding: Finding, context: Context) -> bool:
    """Code cannot mend a judge's rubric, which is in the plan."""
    planned = context.plan.metric(finding.metric or "")
    if planned is None or planned.kind == "code" or finding.test == "static" or finding.line:
        return True
    return planned.kind == "deepeval" and finding.test == "trials"


def _by_code(context: Context) -> str:
    skill = load_skill("write-metrics", context.workspace)
    stated = stated_numbers(context.workspace)
    origins = {origin for trial in context.trials for origin in origins_in(trial, " ".join(stated)).values()}
    code = skill.render(
        "templates/without-model.py.j2",
        metrics=context.plan.metrics,
        stated=stated,
        tools=context.tools,
        lenient=not origins.isdisjoint(["worked out", "doubtful"]),
    )
    return re.sub(r"\n{4,}", "\n\n\n", code) + "\n"


def stated_numbers(workspace: Workspace) -> list[str]:
    """Numbers in the agent's own sentences and settings. It may say them though no span shows where they came from."""
    profile, folder = workspace.profile, workspace.source
    texts = [prompt.text for prompt in profile.prompts]
    sources = [shareable_text(folder / file, folder) for file in profile.files if folder and file.endswith(".py")]
    for source in filter(None, sources):
        with suppress(SyntaxError, ValueError):
            for node in ast.walk(ast.parse(source)):
                match node:
                    case ast.Constant(value=str(text)) if re.search(r"[a-z]{2} [a-z]{2}", text):
                        texts.append(text)
                    case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=int(n) | float(n))):
                        texts += [str(n)] if name.isupper() else []
    examples = {example.text for example in profile.examples}
    numbers = dict.fromkeys(number for text in texts if text not in examples for number in NUMBER.findall(text))
    return sorted(list(numbers)[:MOST_STATED], key=float)


def _by_model(context: Context, current: str = "", instruction: str = "", findings: Sequence[Finding] = ()) -> str:
    prompt = load_skill("write-metrics", context.workspace).render(
        "templates/request.md",
        plan=plan_text(context.plan),
        # A repair starts from code that already holds what the source had to say.
        evidence="" if findings else context.evidence(),
        shapes="\n".join(map(_shape, context.trials[:2])),
        expected=expected_in([*(trial.case for trial in context.trials), *context.workspace.cases]),
        api=api_docs(context.plan) if context.api_docs else "",
        libraries=context.library_docs,
        modules=MODULES,
        current=current,
        instruction=instruction,
        findings=[str(finding) for finding in findings],
    )
    code = context.ask(prompt, CodeReply).code.strip()
    fenced = re.fullmatch(r"```\w*\n(.*)\n```", code, re.DOTALL)
    # Masked now, so that the text that is checked is the text that is saved.
    return context.workspace.masker.text(fenced[1] if fenced else code) + "\n"


def _shape(trial: Trial) -> str:
    """A trial's values as Python will see them. A transcript cannot show whether a result is text or a dict."""
    trace = trial.trace
    values: dict[str, Any] = {"output": trial.output, "outcome": trial.outcome, "files": trial.files}
    values |= {"case.expected": trial.case.expected, "case.reference": trial.case.reference}
    if trace is None or not trace.tool_calls:
        values["trace" if trace is None else "trace.tool_calls"] = trace and trace.tool_calls
    for place, call in enumerate(calls_in(trial)[:3]):
        values |= {f"trace.tool_calls[{place}].{part}": getattr(call, part) for part in ("name", "arguments", "result")}
    if trace:
        values["trace.documents[:1]"] = [document.content for document in trace.documents[:1]]
    return "".join(f"trial.{name} = {shortened(repr(value), 240)}\n" for name, value in values.items())
