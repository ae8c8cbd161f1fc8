"""The one hook through which a record displays itself, without importing the views until it is asked to."""

from importlib import import_module
from typing import Any


class Shown:
    __slots__ = ()

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return import_module("evalkit.views.display").mimebundle(self)
