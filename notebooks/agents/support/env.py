"""The environment of a trial: a freshly stocked shop before it, and what the agent changed after it."""

from contextlib import contextmanager

from shop import database


@contextmanager
def store(case):
    database.cache_clear()
    db = database()

    def orders_in(table: str) -> list[str]:
        return [row["order_id"] for row in db.execute(f"select order_id from {table} order by order_id")]

    yield lambda: {"refunds": orders_in("refunds"), "tickets": orders_in("tickets")}
    db.close()
