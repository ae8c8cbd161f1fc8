"""The code that the coding agent is asked to repair. Each function has a bug."""


def is_leap(year: int) -> bool:
    return year % 4 == 0


def is_weekend(day: str) -> bool:
    return day == "Sunday"
