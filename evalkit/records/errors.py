"""Faults that the user can mend."""


class EvalkitError(Exception):
    """A fault that you can mend, such as a bad file, argument or key. It says what, where, and what to do next.

    A trial that crashes or a metric that raises does not raise this: each is recorded, and the work goes on.
    """

    def _render_traceback_(self) -> list[str]:
        # IPython's hook. The message is complete, and the library's own frames would bury it.
        return [f"{type(self).__name__}: {self}"]


class Conflict(EvalkitError):
    """A file changed after it was read, so writing it would lose someone's edit."""


class ModelError(EvalkitError):
    """One request to a model failed. Others may still succeed, so the job goes on."""
