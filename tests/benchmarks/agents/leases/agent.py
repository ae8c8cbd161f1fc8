"""Answers a tenant's questions from their lease and its amendments."""

from langchain_anthropic import ChatAnthropic
from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough

PROMPT = """Answer from these clauses and cite them. An amendment overrides the lease. If they do not say, say so.
Do not predict what a court would decide.

{clauses}"""
LEASE = [
    ("clause 3", "rent", "Rent is 1,450 a month, due on the 1st. Late rent carries a fee of 2%."),
    ("clause 5", "deposit", "The deposit is two months' rent of 1,450, returned within 21 days of leaving."),
    ("clause 9", "notice", "Either party may end the lease with 90 days' written notice."),
]
AMENDMENTS = [("amendment A", "notice", "From June 2026 the tenant's notice under clause 9 is 30 days.")]


class ClauseRetriever(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        found = [clause for clause in LEASE + AMENDMENTS if clause[1] in query.lower()]
        return [Document(f"{name}: {text}", metadata={"source": name}) for name, _, text in found]


def joined(documents):
    return "\n".join(document.page_content for document in documents)


chain = (
    {"clauses": ClauseRetriever() | joined, "question": RunnablePassthrough()}
    | ChatPromptTemplate([("system", PROMPT), ("user", "{question}")])
    | ChatAnthropic(model="claude-haiku-5-5")
    | StrOutputParser()
)


def answer(query):
    return str(chain.invoke(query))
