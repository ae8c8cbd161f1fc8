"""One conversation from many model calls, each of which repeats what came before."""

from collections.abc import Hashable
from typing import Any

from msgspec.json import encode
from msgspec.structs import replace

from evalkit.core.traces.steps import MISSHAPEN, Step
from evalkit.records.trace import Message, ToolCall


class Conversation:
    """Give it the model calls in time order. It keeps what each one adds.

    A message is new if a prompt holds it more often than it has been seen, so a user can say "yes" twice. Text and
    tool calls are counted apart, because frameworks split and merge them as they replay a reply.
    """

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.history: list[Message] = []
        self._seen: dict[Hashable, int] = {}
        self._call_keys: dict[tuple[str, str], Hashable] = {}
        self._last_prompt: list[tuple[Any, list[Hashable]]] = []

    def add(self, step: Step) -> None:
        try:
            added = self._new_in_prompt(step)
        except MISSHAPEN as error:
            step.warning = f"has messages in an unknown layout ({type(error).__name__}: {error})"
            added = []
        if not self.messages and not self.history:
            self.history, added = split_history(added)
        self.messages += [replace(message, span=step.ordinal) for message in added]
        for message in step.reply or []:
            for key in self._keys(message):
                self._seen[key] = self._seen.get(key, 0) + 1
            name = message.name or (step.agent if message.role == "assistant" else None)
            self.messages.append(replace(message, name=name, span=step.ordinal))

    def _new_in_prompt(self, step: Step) -> list[Message]:
        last, prompt = self._last_prompt, []
        counts: dict[Hashable, int] = {}
        added = []
        for place, raw in enumerate(step.prompt or []):
            if place < len(last) and last[place][0] == raw:
                prompt.append(last[place])
                for key in last[place][1]:
                    counts[key] = counts.get(key, 0) + 1
                continue
            keys = []
            for message in step.reader(raw):
                keys += (own := self._keys(message))
                if unseen := self._unseen(own, counts):
                    added.append(message if len(unseen) == len(own) else self._only(message, unseen))
            prompt.append((raw, keys))
        self._last_prompt = prompt
        return added

    def _unseen(self, keys: list[Hashable], counts: dict[Hashable, int]) -> list[Hashable]:
        unseen = []
        for key in keys:
            counts[key] = count = counts.get(key, 0) + 1
            if count > self._seen.get(key, 0):
                self._seen[key] = count
                unseen.append(key)
        return unseen

    def _keys(self, message: Message) -> list[Hashable]:
        if message.role == "tool":
            return [("tool", message.call_id or message.content)]
        keys = list(map(self._call_key, message.tool_calls))
        if message.content or not keys:
            keys.append((message.role, message.content.strip() or message.reasoning or tuple(message.images)))
        return keys

    def _call_key(self, call: ToolCall) -> Hashable:
        """A replayed call is known by its id or by its arguments, since frameworks rewrite either."""
        key: Hashable = "call", call.name, encode(call.arguments, order="sorted")
        return self._call_keys.setdefault((call.name, call.call_id), key) if call.call_id else key

    def _only(self, message: Message, keys: list[Hashable]) -> Message:
        calls = [call for call in message.tool_calls if self._call_key(call) in keys]
        return replace(message, tool_calls=calls, content=message.content if len(keys) > len(calls) else "")


def split_history(messages: list[Message]) -> tuple[list[Message], list[Message]]:
    """Part a run's first prompt into the turns that were over before the user's last message, and the rest."""
    roles = [message.role for message in messages]
    if "assistant" not in roles:
        return [], messages
    asked = max((place for place, role in enumerate(roles) if role == "user"), default=0)
    over = max((place + 1 for place in range(asked) if roles[place] in ("assistant", "tool")), default=0)
    earlier = [message for message in messages[:over] if message.role != "system"]
    return earlier, [message for message in messages[:over] if message.role == "system"] + messages[over:]
