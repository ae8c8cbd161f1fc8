"""Importing DeepEval without its side effects: telemetry, loading .env, and changes to the environment."""

import os
import threading
from functools import cache
from importlib import import_module
from typing import Any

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
    before = {name: os.environ.get(name) for name in SWITCHES}
    os.environ.update(SWITCHES)
    try:
        metrics = import_module("deepeval.metrics")
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
    # DeepEval reads its switches again at each use and at exit. Left in the environment they would reach the agent.
    from deepeval import telemetry
    from deepeval.config import settings

    telemetry.set_backend(telemetry.NoopBackend())
    telemetry.client.telemetry_opt_out = lambda: True
    settings._merge_legacy_keyfile_into_env = lambda: None
    return metrics
