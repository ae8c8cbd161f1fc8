"""The shop's database."""

import sqlite3
from functools import cache

SCHEMA = """
create table orders (id primary key, item, price, days_since_delivery, final_sale, card, refunded);
create table refunds (order_id, amount);
create table tickets (id integer primary key, order_id, note);
"""
ORDERS = [
    ("A100", "kettle", 39.00, 4, False, "valid", False),
    ("A101", "desk lamp", 24.50, 12, False, "valid", False),
    ("A102", "headphones", 89.99, 7, False, "expired", False),
    ("A103", "rain jacket", 120.00, 45, False, "valid", False),
    ("A104", "clearance boots", 35.00, 3, True, "valid", False),
    ("A105", "espresso machine", 640.00, 9, False, "valid", False),
    ("A106", "bookshelf", 75.00, None, False, "valid", False),
    ("A107", "yoga mat", 28.00, 15, False, "valid", True),
    ("A108", "backpack", 54.00, 30, False, "valid", False),
    ("A109", "blender", 62.00, 20, False, "expired", False),
]


@cache
def database() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.row_factory = sqlite3.Row
    db.executescript(SCHEMA)
    db.executemany("insert into orders values (?, ?, ?, ?, ?, ?, ?)", ORDERS)
    return db
