"""What can stand in metrics.py: code checks, model judges and DeepEval metrics."""

from evalkit.core.graders import checks as checks
