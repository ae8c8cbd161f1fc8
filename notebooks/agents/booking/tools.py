"""The restaurant's diary."""

bookings: list[dict] = []


def book_table(day: str, people: int) -> str:
    """Write a booking in the diary."""
    bookings.append({"day": day, "people": people})
    return "booked"
