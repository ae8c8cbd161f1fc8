"""The tests that the coding agent can see. Both fail until it has done its work."""

from dates import is_leap, is_weekend


def test_leap():
    assert is_leap(2024) and not is_leap(1900)


def test_weekend():
    assert is_weekend("Saturday") and not is_weekend("Monday")
