"""Asking a model for a typed answer."""

import copy
import os
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Self, overload
from weakref import WeakKeyDictionary

import msgspec
from pydantic import BaseModel

from evalkit.core.files import digest, valid_text
from evalkit.core.model.providers import Claude, OpenAICompatible, Provider, Request
from evalkit.core.model.replies import Json, Reply, ReplyCache
from evalkit.core.model.retries import deliver
from evalkit.core.model.schemas import Answer, Tool, describe_schema, plain_schema, read_answer
from evalkit.core.model.spending import Meter
from evalkit.core.prices import cost_of
from evalkit.core.secrets import Masker
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError, ModelError
from evalkit.records.trace import Usage
from evalkit.records.wording import as_text, shortened

TOOL_ROUNDS = 12
TOOL_RESULT_LIMIT = 40_000
LEAST_ROOM = 256
IMAGE_TOKENS = 5_000
IMAGE_LIMIT = 5_000_000
IMAGE = re.compile(r"data:(image/(?:png|jpeg|gif|webp));base64,")

_workspace_meters: WeakKeyDictionary[Workspace, Meter] = WeakKeyDictionary()


class Model:
    """A model for drafting and judging, for when its name alone is not enough. Nothing is sent until it is asked.

    name        a Claude model, or "openai/NAME" on any OpenAI-compatible server
    base_url    the server; by default ANTHROPIC_BASE_URL or OPENAI_BASE_URL, or else the provider's own
    api_key     by default ANTHROPIC_API_KEY (or the SDK's other sign-ins) or OPENAI_API_KEY; it is never saved
    client      an `anthropic` SDK client to send through, such as AnthropicBedrock or AnthropicVertex
    max_cost    US dollars that this object may spend
    price       US dollars per million tokens in and out, for a model that is not on the price list
    timeout     seconds for one reply, retries included
    max_tokens  room for one reply; a reply that runs out of it is asked for once more with four times as much
    settings    further fields for each request, such as {"effort": "high"}; one that is refused is dropped, with a note

        local = ek.Model("openai/qwen3", base_url="http://localhost:8080/v1")
        ws = ek.Workspace("evals/support", judge_model=local)
    """

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        *,
        client: Any = None,
        max_cost: float | None = None,
        price: tuple[float, float] | None = None,
        timeout: float = 300,
        max_tokens: int = 8_000,
        settings: Json | None = None,
    ) -> None:
        self.name, self.price, self.timeout, self.max_tokens = name, price, timeout, max_tokens
        self._provider = _provider(name, base_url, api_key, client, settings or {})
        self.identity = [name, self._provider.place, self._provider.settings]
        self._own_key = {"EVALKIT_API_KEY": api_key or getattr(client, "api_key", None) or ""}
        self._masker, self._cache, self._meters = Masker(self._own_key), ReplyCache(), [Meter(max_cost)]

    def within(self, workspace: Workspace) -> Self:
        """This model with the workspace's reply cache, its secrets to mask and the cap that its models share."""
        bound = copy.copy(self)
        bound._cache = ReplyCache(workspace.cache / "replies")
        bound._masker = Masker(workspace.variables | self._own_key)
        bound._meters = [self._meters[0], _workspace_meters.setdefault(workspace, Meter(workspace.settings.max_cost))]
        return bound

    @property
    def usage(self) -> Usage:
        """Tokens and US dollars used so far. Cached replies add nothing, and an unknown cost is None."""
        return self._meters[0].usage

    def cost_of(self, usage: Usage) -> float | None:
        """What these tokens would cost in one request to this model."""
        if self.price is None or usage.input_tokens is None:
            return cost_of(self.name, usage)
        return (usage.input_tokens * self.price[0] + (usage.output_tokens or 0) * self.price[1]) / 1e6

    @overload
    def ask(self, prompt: str, schema: None = None, system: str = "", **options: Any) -> str: ...
    @overload
    def ask(self, prompt: str, schema: type[Answer], system: str = "", **options: Any) -> Answer: ...
    def ask(  # type: ignore[misc]
        self,
        prompt: str,
        schema: type[BaseModel] | None = None,
        system: str = "",
        *,
        tools: Sequence[Callable[..., Any]] = (),
        context: str = "",
        images: Sequence[str] = (),
        check: Callable[[Any], object] | None = None,
        fresh: bool = False,
    ) -> Any:
        """Get an instance of the pydantic `schema`, or text without one. Safe to call from many threads.

        Secrets are masked before sending, and a request that was answered before costs nothing, unless `fresh` is set.
        `tools` are typed functions that the model may call. `images` (data URLs) and `context` come before the prompt,
        and the provider caches them for the next question. If the answer does not fit the schema, or `check` raises
        ValueError on it, the model hears why and tries once more. A failed call raises ModelError.
        """
        toolbox = {tool.name: tool for tool in map(Tool, tools)}
        opening = [_image(url) for url in images]
        if context:
            opening.append(self._text(context) | {"cache_control": {"type": "ephemeral"}})
        messages = [{"role": "user", "content": [*opening, self._text(prompt)]}]
        request = Request(self._masked(system), messages, schema, [tool.definition for tool in toolbox.values()])
        key = digest([self.identity, request.system, messages, request.tools, schema and plain_schema(schema)])
        with self._cache.turn(key):
            return self._converse(request, key, toolbox, check, fresh)

    def _converse(self, request: Request, key: str, toolbox: dict[str, Tool], check: Any, fresh: bool) -> Any:
        """The history only grows: Claude refuses a conversation whose earlier turns were changed."""
        unsaved: dict[str, Reply] = {}  # kept only once they lead somewhere, so that a failure is tried afresh
        corrected = False
        for rounds in range(1, TOOL_ROUNDS + 3):
            if fresh or (reply := self._cache.get(key)) is None:
                reply = unsaved[key] = self._complete(request)
            if reply.stop_reason == "tool_use":
                response = [self._use(toolbox, block) for block in reply.content if block["type"] == "tool_use"]
                if rounds >= TOOL_ROUNDS:
                    response.append(self._text("That was the last tool call. Answer now with what you have."))
                    request = replace(request, tools_allowed=False)
                else:
                    self._cache.keep(unsaved)
            else:
                try:
                    answer = _read(reply.text, request.schema, check)
                except ValueError as fault:
                    if corrected:
                        said = f"It said: {shortened(reply.text, 2_000)}"
                        raise ModelError(f"{self.name} gave an unusable answer twice: {fault}. {said}") from None
                    wanted = describe_schema(request.schema) if request.schema else "Answer again."
                    corrected, response = True, [self._text(f"That answer cannot be used: {fault}.\n{wanted}")]
                else:
                    self._cache.keep(unsaved)
                    return answer
            turns = [{"role": "user", "content": response}]
            if reply.stop_reason == "tool_use" or reply.text.strip():  # the API refuses a history with an empty turn
                turns.insert(0, {"role": "assistant", "content": reply.content})
            request, key = replace(request, messages=[*request.messages, *turns]), digest([key, turns])
        raise ModelError(f"{self.name} was still calling tools after {TOOL_ROUNDS} rounds.")

    def _complete(self, request: Request) -> Reply:
        """One whole reply. A fragment or a refusal is paid for, and counted, but never used."""
        for room in (self.max_tokens, 4 * self.max_tokens):
            reply = self._send(request, room)
            if reply.stop_reason in ("end_turn", "stop_sequence", "tool_use"):
                return reply
            if reply.stop_reason not in ("max_tokens", "schema_enforcement_failed"):
                break
        if reply.stop_reason == "max_tokens":
            raise ModelError(f"{self.name}'s reply was truncated at max_tokens={room}. Raise ek.Model(max_tokens=).")
        raise ModelError(f"{self.name} stopped with {reply.stop_reason}. It said: {shortened(reply.text, 500)!r}")

    def _send(self, request: Request, room: int) -> Reply:
        """Send within every cap, which may mean leaving the reply less room than was asked for."""
        capped = [meter for meter in self._meters if meter.cap is not None]
        fixed, per_token = self._most_it_costs(request) if capped else (0.0, 0.0)
        most = fixed + per_token * room
        with ExitStack() as reserved:
            left = {meter: reserved.enter_context(meter.reserving(most)) for meter in capped}
            tightest = min((meter for meter in capped if left[meter] < most), key=left.__getitem__, default=None)
            if tightest:
                room = int((left[tightest] - fixed) / per_token) if per_token else 0
                if room < LEAST_ROOM:
                    raise tightest.exhausted()
            try:
                reply = deliver(self._provider, request, room, self.timeout)
            except EvalkitError as error:  # a server may quote the key back
                raise type(error)(self._masked(str(error))) from None
            usage = msgspec.structs.replace(reply.usage, cost=self.cost_of(reply.usage))
            for meter in self._meters:
                meter.add(usage, most)
        if tightest and reply.stop_reason == "max_tokens":
            raise tightest.exhausted()
        return reply

    def _most_it_costs(self, request: Request) -> tuple[float, float]:
        """Dollars for sending the request and for each token of the reply, erring high."""
        blocks = [block for message in request.messages for block in message["content"]]
        written = [block for block in blocks if block["type"] != "image"]
        schema = request.schema and plain_schema(request.schema)
        size = len(msgspec.json.encode([request.system, written, request.tools, schema]))
        tokens = size // 2 + IMAGE_TOKENS * (len(blocks) - len(written))
        sending = Usage(input_tokens=tokens, cache_write_tokens=tokens)
        fixed, whole = self.cost_of(sending), self.cost_of(msgspec.structs.replace(sending, output_tokens=1))
        if fixed is None or whole is None:
            advice = f"Pass ek.Model({self.name!r}, price=(2, 10)), in dollars per million tokens in and out."
            raise EvalkitError(f"max_cost cannot be kept, since the price of {self.name} is unknown. {advice}")
        return fixed, whole - fixed

    def _use(self, toolbox: dict[str, Tool], call: Json) -> Json:
        result: Json = {"type": "tool_result", "tool_use_id": call["id"]}
        try:
            text = as_text(toolbox[call["name"]](call["input"]))
        except Exception as error:  # the model's mistake, which it can mend
            text, result["is_error"] = f"{type(error).__name__}: {error}", True
        return result | {"content": shortened(self._masked(text), TOOL_RESULT_LIMIT) or "(nothing)"}

    def _text(self, text: str) -> Json:
        return {"type": "text", "text": self._masked(text)}

    def _masked(self, text: str) -> str:
        return self._masker.text(valid_text(text))

    def __repr__(self) -> str:
        return f"Model({self.name!r})"


def chosen_model(choice: str | Model | None, workspace: Workspace | None) -> Model | None:
    """The model that a judge was given, or else the workspace's judge, or else EVALKIT_MODEL."""
    if not choice and workspace:
        return workspace.judge_model
    if not (choice := choice or os.environ.get("EVALKIT_MODEL")):
        return None
    model = choice if isinstance(choice, Model) else Model(choice)
    return model.within(workspace) if workspace else model


def can_see(image: str) -> bool:
    """Whether a data URL is of a type and size that providers accept."""
    return len(image) <= IMAGE_LIMIT and IMAGE.match(image) is not None


def _provider(name: str, base_url: str | None, api_key: str | None, client: Any, settings: Json) -> Provider:
    if not isinstance(name, str) or not name.removeprefix("openai/").strip():
        raise EvalkitError(f"{name!r} is not a model's name. Give one such as claude-sonnet-5-6 or openai/NAME.")
    if client is not None:
        from anthropic._base_client import SyncAPIClient

        if not isinstance(client, SyncAPIClient) or base_url or api_key:
            raise EvalkitError("client= takes a synchronous anthropic client, which brings its own address and key.")
    elif name.startswith("openai/"):
        return OpenAICompatible(name.removeprefix("openai/"), base_url, api_key, settings, None)
    return Claude(name.removeprefix("anthropic/"), base_url, api_key, settings, client)


def _read(text: str, schema: type[BaseModel] | None, check: Callable[[Any], object] | None) -> Any:
    if not text.strip():
        raise ValueError("it is empty")
    answer = read_answer(text, schema) if schema else text
    if check:
        check(answer)
    return answer


def _image(url: str) -> Json:
    if not (found := IMAGE.match(url)):
        raise ModelError(f"An image must be a PNG, JPEG, GIF or WebP data URL, not {url[:40]!r}.")
    return {"type": "image", "source": {"type": "base64", "media_type": found[1], "data": url[found.end() :]}}
