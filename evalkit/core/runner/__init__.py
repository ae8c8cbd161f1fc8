"""Running an agent on cases.

A `Job` says what to run. A host runs one attempt at a time on each of its slots: on this machine, on a cluster, or
in this process as a last resort. A `Schedule` keeps the slots busy and turns attempts into trials.
"""

from evalkit.core.runner.fingerprints import fingerprint, is_current
from evalkit.core.runner.live import cell_lines
from evalkit.core.runner.schedule import try_cases

__all__ = ["cell_lines", "fingerprint", "is_current", "try_cases"]
