"""Importing DeepEval without its side effects: telemetry, loading .env, and changes to the environment."""

import threading
from functools import cache
from importlib import import_module
from typing import Any

from evalkit.inside.variables import with_variables

SWITCHES = {
    "DEEPEVAL_DISABLE_DOTENV": "1",
    "DEEPEVAL_DISABLE_LEGACY_KEYFILE": "1",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "GRPC_VERBOSITY": "ERROR",
    "GRPC_TRACE": "",
}
_lock = threading.Lock()


def import_deepeval() -> Any:
    """The `deepeval.metrics` module. Call this before any code that may import DeepEval itself."""
    with _lock:
        return _imported()


@cache
def _imported() -> Any:
    with with_variables(SWITCHES):
        metrics = import_module("deepeval.metrics")
    # DeepEval reads its switches again at each use and at exit. Left in the environment they would reach the agent.
    from deepeval import telemetry
    from deepeval.config import settings

    telemetry.set_backend(telemetry.NoopBackend())
    telemetry.client.telemetry_opt_out = lambda: True
    settings._merge_legacy_keyfile_into_env = lambda: None
    return metrics
