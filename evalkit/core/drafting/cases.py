"""Writing cases.jsonl."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Literal

import msgspec
from pydantic import BaseModel, Field

from evalkit.core.drafting.context import Context
from evalkit.core.drafting.probes import ID_SHAPE, in_turn, probes
from evalkit.core.prompts.skills import load_skill
from evalkit.core.store.case_file import cases_text
from evalkit.core.store.drafts import Drafted
from evalkit.core.store.plan_file import plan_text
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError

BY_MODEL, BY_CODE, PER_REQUEST = 20, 40, 25
ALIKE = 0.8


class Fact(BaseModel):
    name: str
    value: str = Field(description="As JSON")


class CaseReply(BaseModel):
    scenario: str
    messages: list[str] = Field(description="What the user says: one message, or several for a conversation")
    inputs: list[Fact] = Field(description="Other arguments of the agent's entry point, if it requires any")
    description: str
    expected_behavior: str
    expected: list[Fact]
    polarity: Literal["should", "should_not"]


class CasesReply(BaseModel):
    cases: list[CaseReply]


class ChangedCase(BaseModel):
    replaces: str = Field(description="The test_id of the case it replaces, or empty for a new one")
    case: CaseReply


class ChangesReply(BaseModel):
    remove: list[str] = Field(description="test_ids")
    write: list[ChangedCase]


def write_cases(context: Context, n: int | None = None) -> Drafted:
    """Up to `n` distinct cases, spread over the plan's scenarios."""
    spent = context.spent
    cases = _by_model(context, n or BY_MODEL) if context.workspace.model else _by_code(context, n or BY_CODE)
    if not cases:
        raise EvalkitError("No usable case was drafted. Pass redraft=True, or write cases.jsonl yourself.")
    order = [*(scenario.name for scenario in context.plan.scenarios), *(case.scenario for case in cases)]
    cases = _named(sorted(cases, key=lambda case: order.index(case.scenario)))
    return context.drafted(cases_text(cases), list(_remarks(cases, context, n)), spent)


def revise_cases(context: Context, instruction: str) -> Drafted:
    """Change the saved cases as `instruction` says. The model sends only changes, so the rest cannot drift."""
    spent, cases = context.spent, {case.test_id: case for case in context.workspace.cases}
    reply = context.ask(_prompt(context, instruction=instruction, current=cases_text(cases.values())), ChangesReply)
    added = []
    for change in reply.write:
        if old := cases.get(change.replaces):
            cases[old.test_id] = msgspec.structs.replace(old, **_fields(change.case))
        elif change.case.messages or change.case.inputs:
            added.append(Case(**_fields(change.case)))
    # Numbered before any is removed, so that a new case never takes an old one's id.
    kept = [case for case in _named([*cases.values(), *added]) if case.test_id not in cases.keys() & reply.remove]
    return context.drafted(cases_text(kept), [], spent)


def _by_code(context: Context, n: int) -> list[Case]:
    found = probes(context)
    planned = {scenario.name for scenario in context.plan.scenarios}
    scenarios = [name for name in found if name in planned] or list(found)
    streams = {name: iter([_within(name, case) for case in found[name]]) for name in scenarios}
    # Real records are where bugs hide, so that scenario is dealt three cases a round.
    dealt = in_turn(*streams.values(), *[streams.get("known_values", ())] * 2)
    return list(islice(_distinct(dealt), n))


def _within(scenario: str, case: Case) -> Case:
    return msgspec.structs.replace(case, scenario=case.scenario or scenario)


def _by_model(context: Context, n: int) -> list[Case]:
    cases: list[Case] = []
    requests = math.ceil(n / PER_REQUEST)
    for attempt in range(requests + 1):
        missing = _uncovered(cases, context)
        if attempt == requests and not (missing and n >= len(context.plan.scenarios)):
            break
        count = min(max(n - len(cases), len(missing) if cases else 1), PER_REQUEST)
        prompt = _prompt(context, count=count, written=[case.prompt for case in cases], missing=missing)
        replies = [reply for reply in context.ask(prompt, CasesReply).cases if reply.messages or reply.inputs]
        cases = list(_distinct([*cases, *(Case(**_fields(reply)) for reply in replies)]))
    scenarios = dict.fromkeys(case.scenario for case in cases)
    return list(islice(in_turn(*([case for case in cases if case.scenario == name] for name in scenarios)), n))


def _prompt(context: Context, **variables: Any) -> str:
    blank = {"count": 0, "written": [], "missing": [], "instruction": "", "current": ""}
    skill = load_skill("write-cases", context.workspace)
    plan = plan_text(context.plan) if context.plan.scenarios or context.plan.metrics else ""
    return skill.render("templates/request.md", plan=plan, evidence=context.evidence(), **blank | variables)


def _fields(reply: CaseReply) -> dict[str, Any]:
    single = len(reply.messages) == 1
    return reply.model_dump(exclude={"messages"}) | {
        "query": reply.messages[0] if single else None,
        "turns": [] if single else reply.messages,
        "inputs": {fact.name: _value(fact.value) for fact in reply.inputs},
        "expected": {fact.name: _value(fact.value) for fact in reply.expected},
    }


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _distinct(cases: Iterable[Case]) -> Iterator[Case]:
    """Drop a case that is worded almost like an earlier one, names the same things and expects the same.

    One that has an id already is a recorded case, which trials refer to.
    """
    seen: dict[Any, list[set[str]]] = {}
    for case in cases:
        words = set(re.findall(r"\w+", case.prompt.casefold()))
        names = frozenset(name.casefold() for name in re.findall(r"\w*\d\w*|(?<=[a-z] )[A-Z]\w+", case.prompt))
        earlier = seen.setdefault((names, json.dumps(case.expected, sort_keys=True)), [])
        if case.test_id or not any(len(words & other) >= ALIKE * len(words | other) for other in earlier):
            earlier.append(words)
            yield case


def _named(cases: list[Case]) -> list[Case]:
    """Give each case that lacks an id of its own one from its scenario."""
    taken, used, counts = {case.test_id for case in cases}, {""}, Counter[str]()
    named = []
    for case in cases:
        test_id, stem = case.test_id, "-".join(re.findall(r"[^\W_]+", case.scenario.lower())) or "case"
        while test_id in used or (test_id != case.test_id and test_id in taken):
            counts[stem] += 1
            test_id = f"{stem}-{counts[stem]:02d}"
        used.add(test_id)
        named.append(msgspec.structs.replace(case, test_id=test_id))
    return named


def _uncovered(cases: list[Case], context: Context) -> list[str]:
    return [s.name for s in context.plan.scenarios if not any(case.scenario == s.name for case in cases)]


def _remarks(cases: list[Case], context: Context, n: int | None) -> Iterator[str]:
    if n and len(cases) < n:
        yield f"There are {len(cases)} distinct cases, not the {n} asked for."
    if missing := _uncovered(cases, context):
        yield f"No case covers {', '.join(missing)}. Add some, or remove the scenario from the plan."
    if context.workspace.model is None:
        yield "Drafted with no model, which cannot know the right answers. Add `expected` facts where you do."
        return
    if len({case.polarity for case in cases}) == 1:
        yield f"Every case is a `{cases[0].polarity}` case, so an agent that errs the other way would pass."
    known = set(ID_SHAPE.findall(f"{context.evidence()} {context.tables}"))
    invented = [c.test_id for c in cases if c.polarity == "should" and set(ID_SHAPE.findall(c.prompt)) - known]
    if known and invented:
        yield f"Check {', '.join(invented)}: an id there is not in the agent's source, data or traces."
