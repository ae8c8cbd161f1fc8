"""The environment of a trial: nothing is renewed before it, and the outcome lists what was renewed after it."""

from contextlib import contextmanager

from tools import renewed


@contextmanager
def desk(case):
    renewed.clear()
    yield lambda: {"renewed": sorted(renewed)}
