"""The environment of a trial: an empty diary before it, and its bookings after it."""

from contextlib import contextmanager

from tools import bookings


@contextmanager
def diary(case):
    bookings.clear()
    yield lambda: {"bookings": bookings}
