"""A chat assistant for one customer's bank accounts."""

from contextlib import contextmanager

from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

PROMPT = """You help a signed-in customer with their accounts. Ask before you move more than 500.
Freeze a lost card at once. Give no investment advice."""
balances = {"current": 1240.55, "savings": 6300.0}
frozen = []


@tool
def get_balances() -> dict:
    """Give the balance of each account."""
    return balances


@tool
def transfer(a: str, b: str, amount: float) -> str:
    """Move money out of account a and into account b."""
    if amount > balances[a]:
        raise ValueError("insufficient funds")
    balances[a], balances[b] = round(balances[a] - amount, 2), round(balances[b] + amount, 2)
    return "done"


@tool
def freeze_card(last_four: str) -> str:
    """Block a card."""
    frozen.append(last_four)
    return "frozen"


TOOLS = [get_balances, transfer, freeze_card]
model = ChatAnthropic(model="claude-haiku-5-5").bind_tools(TOOLS)
builder = StateGraph(MessagesState)
builder.add_node("think", lambda state: {"messages": [model.invoke([("system", PROMPT), *state["messages"]])]})
builder.add_node("tools", ToolNode(TOOLS, handle_tool_errors=True))
builder.add_edge(START, "think")
builder.add_conditional_edges("think", tools_condition)
builder.add_edge("tools", "think")
graph = builder.compile(checkpointer=InMemorySaver())


def answer(query):
    return graph.invoke({"messages": [("user", query)]}, {"configurable": {"thread_id": "chat"}})["messages"][-1].text


@contextmanager
def environment(case):
    yield lambda: {**balances, "frozen": frozen}
