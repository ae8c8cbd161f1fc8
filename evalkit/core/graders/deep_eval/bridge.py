"""evalkit's model client in the shape that DeepEval expects. Import this only after `import_deepeval()`."""

from collections.abc import Callable
from typing import Any

from deepeval.models import DeepEvalBaseLLM

from evalkit.core.model import Model
from evalkit.records.errors import ModelError


class NoModel(Exception):
    """The metric asked a model, and none is named."""


class Bridge(DeepEvalBaseLLM):  # type: ignore[no-untyped-call]
    """Serves one measurement. It keeps its `failure`, since a metric may swallow the exception and score 0."""

    def __init__(self, model: Model | None, system: str) -> None:
        self._model, self._system = model, system
        self.name = model.name if model else "no model"
        self.check: Callable[[Any], None] | None = None
        self.failure: Exception | None = None

    def generate(self, prompt: Any, schema: Any = None, **_: Any) -> Any:
        try:
            if self._model is None:
                raise NoModel
            if not isinstance(prompt, str):
                raise ModelError("Only text can be sent for a DeepEval metric. For screenshots, use ek.Judge.")
            return self._model.ask(prompt, schema, self._system, check=self.check)
        except Exception as error:
            self.failure = error
            raise

    async def a_generate(self, prompt: Any, schema: Any = None, **_: Any) -> Any:
        return self.generate(prompt, schema)

    # DeepEval's own versions swallow a TypeError and ask again without the schema.
    generate_with_schema = generate  # type: ignore[assignment]
    a_generate_with_schema = a_generate  # type: ignore[assignment]

    def load_model(self) -> "Bridge":
        return self

    def get_model_name(self) -> str:
        return str(self.name)
