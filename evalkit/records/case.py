"""A test case."""

import json
from typing import Any, Literal

import msgspec

from evalkit.records.errors import EvalkitError


class Case(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, repr_omit_defaults=True):
    """One task for the agent. It needs a `query`, `inputs`, `turns` or `user`, and nothing else.

    `inputs` reach the agent as keywords. `turns` are fixed user messages and `user` is a simulated user's brief.
    `expected` holds facts that code can check and `reference` a good answer; the agent sees neither.
    `polarity` says whether the agent should act or hold back. `metadata` keeps any other column.

    >>> Case(query="Refund order A100", expected={"refunds": ["A100"]}).prompt
    'Refund order A100'
    """

    test_id: str = ""
    scenario: str = ""
    query: str | None = None
    inputs: dict[str, Any] = {}
    turns: list[str] = []
    user: str | None = None
    description: str = ""
    expected_behavior: str = ""
    expected: dict[str, Any] = {}
    reference: Any = None
    polarity: Literal["should", "should_not"] | None = None
    suite: Literal["capability", "regression"] = "capability"
    disabled: bool = False
    metadata: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if self.query is None and not (self.inputs or self.turns or self.user):
            raise EvalkitError(f"Case {self.test_id or '(no id)'} asks nothing. Give it a query, inputs or turns.")

    @property
    def prompt(self) -> str:
        """The task as one text, whichever way it was given."""
        inputs = json.dumps(self.inputs, ensure_ascii=False) if self.inputs else None
        return "\n".join(filter(None, [self.query, *self.turns, inputs])) or self.user or ""

    @property
    def task(self) -> tuple[Any, ...]:
        """What shapes a trial. The other fields only shape its grade."""
        return self.query, self.inputs, self.turns, self.user, self.metadata
