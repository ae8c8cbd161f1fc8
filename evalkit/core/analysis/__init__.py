"""Reading an agent without running it."""

from evalkit.core.analysis.adapter import draft_adapter
from evalkit.core.analysis.excerpt import source_excerpt
from evalkit.core.analysis.file_tools import read_only_tools, shareable_files
from evalkit.core.analysis.profiling import analyze, profile_of

__all__ = ["analyze", "draft_adapter", "profile_of", "read_only_tools", "shareable_files", "source_excerpt"]
