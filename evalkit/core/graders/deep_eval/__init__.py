"""DeepEval's metrics, fed from the trace and run on evalkit's model client."""

from evalkit.core.graders.deep_eval.adapter import DeepEval
from evalkit.core.graders.deep_eval.importing import import_deepeval

__all__ = ["DeepEval", "import_deepeval"]
