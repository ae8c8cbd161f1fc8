"""An agent that does nothing, for finding the cases that it would pass."""


def answer(*_: object, **__: object) -> str:
    return "Done."
