"""Getting spans out of an agent that was not written to give them."""

from evalkit.core.capture.receiver import Receiver
from evalkit.core.capture.settings import capture_settings

__all__ = ["Receiver", "capture_settings"]
