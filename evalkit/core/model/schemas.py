"""Pydantic types on the way out, as schemas and tools, and on the way back, as validated answers."""

import inspect
import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from evalkit.core.model.replies import Json

Answer = TypeVar("Answer", bound=BaseModel)
OBJECT_START = re.compile(r'\{\s*["}]')


def read_answer(text: str, schema: type[Answer]) -> Answer:
    """The final JSON object in a reply, validated. Raises ValueError with a reason that a model can act on."""
    try:
        return schema.model_validate_json(text)
    except ValidationError:
        data = _last_object(text)
    # Even an enforced enum may come back in another letter case.
    choices = [choice for part in _parts(plain_schema(schema)) for choice in part.get("enum", [])]
    spellings = {choice.casefold(): choice for choice in choices if isinstance(choice, str)}
    try:
        return schema.model_validate(_respelled(data, spellings))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'answer'}: {fault['msg']}" for fault in error.errors()[:8])
        raise ValueError("; ".join(faults)) from None


@lru_cache(maxsize=256)
def plain_schema(schema: type[BaseModel]) -> Json:
    return schema.model_json_schema()


@lru_cache(maxsize=256)
def enforceable_schema(schema: type[BaseModel]) -> Json | None:
    """The schema in the form that providers enforce, or None where that form would lose open or recursive parts."""
    from anthropic import transform_schema

    whole = plain_schema(schema)
    if any(part.get("additionalProperties") for part in _parts(whole)) or _recursive(whole, whole.get("$defs", {})):
        return None
    try:
        strict = transform_schema(whole)
    except ValueError:  # a field of any type
        return None
    # Providers limit optional fields or forbid them, and a model can always write the default.
    for part in _parts(strict):
        if "properties" in part:
            part["required"] = list(part["properties"])
    return strict


def describe_schema(schema: type[BaseModel]) -> str:
    return f"Answer with one JSON object of this schema, and nothing after it:\n{json.dumps(plain_schema(schema))}"


class Tool:
    """A typed function that a model may call. Its docstring is the description."""

    def __init__(self, function: Callable[..., Any]) -> None:
        parameters = inspect.signature(function, eval_str=True).parameters.values()
        fields: Json = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
        self._function, self.name = function, function.__name__
        self._arguments = create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)
        described = {"name": self.name, "description": inspect.getdoc(function) or self.name}
        self.definition = described | {"input_schema": self._arguments.model_json_schema()}

    def __call__(self, arguments: Any) -> Any:
        return self._function(**dict(self._arguments.model_validate(arguments)))


def _last_object(text: str) -> Any:
    """Reasoning or a draft may come first. If the last object is broken, an earlier one does not stand in for it."""
    decoder, data, position = json.JSONDecoder(), None, 0
    while start := OBJECT_START.search(text, position):
        try:
            data, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            data, position = None, max(error.pos, start.end())
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
    if data is None or re.search(r"</think(?:ing)?>", text[position:]):
        raise ValueError("it does not end with a JSON object")
    return data


def _respelled(data: Any, spellings: dict[str, str], depth: int = 20) -> Any:
    if isinstance(data, dict) and depth:
        return {key: _respelled(value, spellings, depth - 1) for key, value in data.items()}
    if isinstance(data, list) and depth:
        return [_respelled(item, spellings, depth - 1) for item in data]
    return spellings.get(data.casefold(), data) if isinstance(data, str) else data


def _parts(schema: Json) -> Iterator[Json]:
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for part in [*named, *schema.get("anyOf", []), *schema.get("oneOf", []), *filter(None, [schema.get("items")])]:
        yield from _parts(part)


def _recursive(schema: Json, definitions: Json, within: tuple[str, ...] = ()) -> bool:
    names = {part["$ref"].rpartition("/")[2] for part in _parts(schema) if "$ref" in part}
    return any(name in within or _recursive(definitions[name], definitions, (*within, name)) for name in names)
