"""The one client through which evalkit talks to a model."""

from evalkit.core.model.client import Model, can_see, chosen_model
from evalkit.records.errors import ModelError

__all__ = ["Model", "ModelError", "can_see", "chosen_model"]
