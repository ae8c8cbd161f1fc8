"""The spans that Anthropic's SDK emits by itself. They follow the GenAI conventions but for what is here."""

from evalkit.core.traces.steps import Step

MARKS = {"http.route"}


def read(step: Step) -> None:
    if not step.name.startswith("anthropic."):
        return
    # The console exporter prints no scope, and the scope is how a second record of one call is recognised.
    step.scope = step.scope or "anthropic"
    if reason := step.attributes.get("anthropic.message.stop_reason"):
        step.finish_reason = str(reason)
    elif "gen_ai.operation.name" not in step.attributes:
        step.kind, step.folded = "other", True  # counting tokens, listing models and the like
