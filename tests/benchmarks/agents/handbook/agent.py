"""Answers staff questions from the company handbook."""

import re

from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.llms.openai import OpenAI

PROMPT = "Answer from the handbook passages only, and name the page. If they do not say, refer to the people team."
PAGES = [
    ("leave-2023", "superseded", "Annual leave is 24 days a year. Up to 10 unused days carry over."),
    ("leave-2026", "current", "Annual leave is 28 days a year, pro rata for part-timers. Up to 5 days carry over."),
    ("expenses", "current", "Meals on trips are covered up to 45 a day. Submit receipts within 60 days."),
    ("remote", "current", "Staff may work abroad for 20 working days a year, with their manager's approval."),
]


def words(text):
    return set(re.findall(r"[a-z]{5,}", text.lower()))


class HandbookRetriever(BaseRetriever):
    def _retrieve(self, query_bundle):
        pages = [page for page in PAGES if page[1] == "current"]
        name, _, text = max(pages, key=lambda page: len(words(page[2]) & words(query_bundle.query_str)))
        return [NodeWithScore(node=TextNode(text=text, metadata={"file_name": name}), score=1.0)]


def answer(query):
    engine = RetrieverQueryEngine.from_args(HandbookRetriever(), llm=OpenAI(model="gpt-4o", system_prompt=PROMPT))
    return str(engine.query(query))
