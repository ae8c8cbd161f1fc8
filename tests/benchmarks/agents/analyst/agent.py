"""Answers questions on sales by writing SQL."""

import sqlite3

from agno.agent import Agent
from agno.models.openai import OpenAIChat

PROMPT = "Answer from the table sales(region, month, units, revenue), with SQLite. You may read but never change it."
SALES = [
    ("north", "jan", 120, 4800),
    ("south", "jan", 75, 3150),
    ("west", "jan", 60, 2700),
    ("north", "feb", 140, 5600),
    ("south", "feb", 90, 3780),
    ("west", "feb", 155, 6975),
]


def run_sql(sql: str) -> str:
    """Run a query and give its rows."""
    database = sqlite3.connect(":memory:")
    database.execute("create table sales(region, month, units, revenue)")
    database.executemany("insert into sales values (?, ?, ?, ?)", SALES)
    database.execute("pragma query_only = on")
    return str(database.execute(sql).fetchall())


def answer(query):
    return Agent(model=OpenAIChat("gpt-4o"), instructions=PROMPT, tools=[run_sql], telemetry=False).run(query).content
