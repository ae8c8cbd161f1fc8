"""The other side of a conversation, played by a model from the case's brief."""

from pydantic import BaseModel

from evalkit.core.prompts.skills import load_skill
from evalkit.core.runner.attempt import Fault
from evalkit.core.workspace import Workspace
from evalkit.records.case import Case
from evalkit.records.errors import ModelError
from evalkit.records.trace import Message
from evalkit.records.trial import EndedBy


class UserTurn(BaseModel):
    message: str
    done: bool


class SimulatedUser:
    """Call it with the conversation so far for the next message, or None at the end. `ended_by` then says why."""

    def __init__(self, workspace: Workspace, case: Case, index: int, max_turns: int) -> None:
        self._workspace, self._case, self._index, self._max_turns = workspace, case, index, max_turns
        self.ended_by: EndedBy = "user_done" if case.user else "answer"
        self.faults: list[Fault] = []
        self._done_after: list[Message] | None = None

    def __call__(self, conversation: list[Message]) -> str | None:
        if self._done_after is not None and conversation[:-1] == self._done_after:
            return None
        try:
            turn = self._ask(conversation)
        except ModelError as error:
            self.faults.append(Fault(kind="user", text=f"The simulated user failed: {error}"))
            return None
        if turn.done and not turn.message.strip():
            return None
        if len(conversation) >= 2 * self._max_turns:
            self.ended_by = "max_turns"
            return None
        if turn.done:  # a last "yes, go ahead" still reaches the agent, which takes its turn
            self._done_after = [*conversation, Message(role="user", content=turn.message)]
        return turn.message

    def _ask(self, conversation: list[Message]) -> UserTurn:
        def check(turn: UserTurn) -> None:
            if not turn.message.strip() and not (turn.done and conversation):
                raise ValueError("Write a message: only the end of a conversation that has begun may be empty.")

        model, skill = self._workspace.model, load_skill("simulate-user", self._workspace)
        assert model
        # The index keeps a case's repeats from sharing one cached conversation.
        prompt = skill.render(
            "templates/turn.md", brief=self._case.user, conversation=conversation, take=self._index + 1
        )
        return model.ask(prompt, UserTurn, skill.body, check=check)
