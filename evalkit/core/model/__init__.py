"""The one client through which evalkit talks to a model."""

from evalkit.core.model.client import Model, can_see, chosen_model

__all__ = ["Model", "can_see", "chosen_model"]
