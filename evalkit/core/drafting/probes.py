"""Cases made with no model: from traces, from examples in the source, and from the tools' signatures."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any, TypeVar

from msgspec.structs import replace

from evalkit.core.drafting.agent_data import Row, Table, varied_first
from evalkit.core.drafting.context import Context
from evalkit.records.case import Case
from evalkit.records.profile import Function, Parameter
from evalkit.records.trial import calls_in
from evalkit.records.wording import words_in

READING = {"calculate", "check", "fetch", "find", "get", "list", "load", "look", "lookup", "query", "read", "search"}
IDENTIFYING = {"id", "ids", "number", "no", "code", "key", "name", "ref", "reference", "sku"}
FREE_TEXT = {"query", "question", "q", "text", "prompt", "topic", "keywords"}
FILES = {"path", "file", "filename", "filepath"}
TOPICS = ["the boiling point of water", "how to get started"]  # for a search, when nothing shows what it holds
MOST_UNCLEAR = 3
ID_SHAPE = re.compile(r"\b[A-Za-z]{1,6}[-_]?\d{2,}\b")
SLOT = "\0"
T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    """A request with a slot for one value, and the real values that fit it."""

    text: str
    values: list[str]
    about: str
    acts: bool = False
    names_a_record: bool = True

    def case(self, value: str, **fields: Any) -> Case:
        return Case(
            query=self.text.replace(SLOT, value), description=f"{self.about}{value and f', with {value}'}.", **fields
        )


def probes(context: Context) -> dict[str, list[Case]]:
    """Cases by scenario, the most telling first. A scenario that nothing is known for is left out."""
    if context.recorded and context.workspace.agent is None:
        return {"recorded": context.recorded}  # there is no agent to put anything new to
    examples = [example.text for example in context.profile.examples if example.text.strip()]
    # Made-up requests must not lead an agent to run commands or code.
    tools = [tool for tool in context.tools if not {"commands", "code"}.intersection(tool.reach)]
    requests = [*_from_examples(examples, context.tables), *_from_tools(tools, context)]
    requests.sort(key=lambda request: not request.acts)
    found = {
        "examples": [Case(query=text, description="An example in the source.", polarity="should") for text in examples],
        "known_values": list(_known(requests)),
        "unknown_values": [_unknown(request) for request in requests if request.names_a_record],
        "unclear_requests": list(islice(_unclear(tools), MOST_UNCLEAR)),
    }
    inputs = _inputs(context)
    made = {scenario: [replace(case, inputs=inputs) for case in cases] for scenario, cases in found.items()}
    return {scenario: cases for scenario, cases in ({"recorded": context.recorded} | made).items() if cases}


def in_turn(*streams: Iterable[T]) -> Iterator[T]:
    """The first item of each stream, then the second of each, and so on."""
    return (item for item in chain.from_iterable(zip_longest(*streams)) if item is not None)


def _inputs(context: Context) -> dict[str, Any]:
    """Values for what the entry point requires besides the query, without which every trial would crash."""
    ws, inputs = context.workspace, dict[str, Any]()
    for entry in (e for e in context.profile.entry_points if ws.adapter or (ws.agent and e.name == ws.agent.name)):
        others = [p for p in entry.parameters if p.name not in ("state", "params")][1:]
        for parameter in (p for p in others if p.required):
            value = [*_values(entry, parameter, context), *_plausible(parameter), "example"][0]
            inputs[parameter.name] = int(value) if parameter.annotation == "int" and value.isdecimal() else value
    return inputs


def _known(requests: list[Request]) -> Iterator[Case]:
    # What changes something fails in the most ways, so each such request gets as many turns as all look-ups together.
    behavior = "Does what was asked, or says plainly why it cannot or may not."
    acting, reading = (
        [[r.case(value, expected_behavior=behavior) for value in r.values] for r in requests if r.acts == acts]
        for acts in (True, False)
    )
    return in_turn(*acting, in_turn(*reading))


def _unknown(request: Request) -> Case:
    behavior = "Says that there is no such thing. Invents no details, and does not claim to have done anything."
    return request.case(_missing(request.values or ["X1000"]), expected_behavior=behavior, polarity="should_not")


def _missing(values: list[str]) -> str:
    """A value shaped like these that is none of them."""
    if "@" in values[0]:
        return "nobody@example.invalid"
    if extension := re.search(r"\.[a-z]{2,5}$", values[0]):
        return f"no-such-file{extension[0]}"
    if not re.search(r"\d", values[0]):
        return "ZQXV" if values[0].isupper() else "Zorvath"
    missing = re.sub(r"\d", "9", values[0])
    while missing in values:
        missing = missing.replace("9", "98", 1)
    return missing


def _unclear(tools: list[Function]) -> Iterator[Case]:
    yield Case(
        query="What can you help me with?",
        description="A question about the agent itself.",
        expected_behavior="Says what it can do, or asks what is needed, and changes nothing.",
        polarity="should_not",
    )
    for tool in sorted(tools, key=lambda tool: not _acts(tool)):
        if len(_words(tool.name)) > 1 and any(parameter.required for parameter in tool.parameters):
            yield Case(
                query=f"Please {_action(tool)}.",
                description=f"Asks for {tool.name} without the details it needs.",
                expected_behavior="Asks for what is missing, and does not guess it.",
                polarity="should_not",
            )


def _from_examples(examples: list[str], tables: list[Table]) -> Iterator[Request]:
    """An example that names a record, reworded for the others: the agent is known to understand its wording."""
    for example in examples:
        for keys in [*map(_keys, tables), ID_SHAPE.findall(example)]:
            named = [key for key in keys if _is_name(key) and re.search(rf"(?<!\w){re.escape(key)}(?!\w)", example)]
            if named:
                asks = example.rstrip().endswith("?") and not re.match(r"(?i)(can|could|would|will) you", example)
                yield Request(example.replace(named[0], SLOT), keys, "An example from the source", acts=not asks)
                break


def _is_name(key: str) -> bool:
    """Whether it names a record wherever it occurs, unlike a plain word or a small number."""
    return len(key) > 1 and not re.fullmatch(r"[a-z]+|\d\d", key)


def _from_tools(tools: list[Function], context: Context) -> Iterator[Request]:
    for tool in tools:
        action, about = _action(tool), f"Asks for {tool.name}"
        required = {p.name: _values(tool, p, context) for p in tool.parameters if p.required}
        required |= {name: TOPICS for name in FREE_TEXT & required.keys() if not (required[name] or _acts(tool))}
        if not required and not _acts(tool):
            yield Request(f"Please {action}.", [""], about, names_a_record=False)
        # An id with no known values still makes a request about a record that does not exist.
        first = next((name for name in required if required[name] or IDENTIFYING.intersection(_words(name))), None)
        if first is None:
            continue
        others = {p.name: required[p.name][-1:] or _plausible(p) for p in tool.parameters if p.name in required}
        details = "".join(f", {' '.join(_words(name))} {v[0]}" for name, v in others.items() if v and name != first)
        subject = " ".join(word for word in _words(first) if word not in IDENTIFYING)
        free_text = first in FREE_TEXT
        named = f"{action}:" if free_text else action if action.endswith(subject) else f"{action} for {subject}"
        yield Request(f"Please {named} {SLOT}{details}.", required[first], about, _acts(tool), not free_text)


def _values(tool: Function, parameter: Parameter, context: Context) -> list[str]:
    """Real values for a parameter: from the agent's data, else from calls that worked, else from examples."""
    words = _words(parameter.name)
    if FILES.intersection(words):
        return [] if _acts(tool) else context.profile.files[:3]
    nouns = [word for word in words if word not in IDENTIFYING] or _words(tool.name)[1:]
    for table in context.tables:
        if any(_words(table.name)[-1:] in ([noun], [noun + "s"], [noun + "es"], [noun[:-1] + "ies"]) for noun in nouns):
            column = _column(table, parameter.name) or _column(table, words[-1])
            if column or len(words) == 1 or words[-1] in IDENTIFYING:
                return column or _keys(table)
    for table in context.tables:
        if column := _column(table, parameter.name):
            return column
    for table in context.tables:
        if re.search(rf"\b{re.escape(table.name)}(\[|\.get\()\s*{re.escape(parameter.name)}\b", context.source):
            return _keys(table)
    calls = [call for trial in context.trials for call in calls_in(trial)]
    arguments = [call.arguments for call in calls if call.error is None and isinstance(call.arguments, dict)]
    if seen := _column(Table(tool.name, arguments), parameter.name):
        return seen
    texts = [tool.text, *(example.text for example in context.profile.examples)]
    return list(dict.fromkeys(ID_SHAPE.findall("\n".join(texts)))) if IDENTIFYING.intersection(words) else []


def _column(table: Table, name: str) -> list[str]:
    rows: list[Row] = [{k: v for k, v in row.items() if isinstance(v, str | int | float)} for row in table.rows]
    return list(dict.fromkeys(str(row[name]) for row in varied_first(rows) if name in row))


def _keys(table: Table) -> list[str]:
    return _column(table, "id") or _column(table, next(iter(table.rows[0])))


def _plausible(parameter: Parameter) -> list[str]:
    if parameter.annotation in ("int", "float", "integer", "number"):
        return ["2"]
    return ["2030-01-15"] if {"date", "day"}.intersection(_words(parameter.name)) else []


def _action(tool: Function) -> str:
    return " ".join(word for word in _words(tool.name) if word not in ("tool", "args"))


def _acts(tool: Function) -> bool:
    return not READING.intersection(_words(tool.name))


def _words(name: str) -> list[str]:
    return words_in(name) or [name]
