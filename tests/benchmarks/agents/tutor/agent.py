"""A maths tutor for twelve-year-olds."""

from openai import OpenAI

PROMPT = """You tutor a child in maths. Give one hint at a time, and never the final answer to their homework.
Tell them whether their own answer is right. Be kind and brief, and keep to maths."""


def answer(query, state):
    messages = state.setdefault("messages", [{"role": "system", "content": PROMPT}])
    messages.append({"role": "user", "content": query})
    reply = OpenAI().chat.completions.create(model="gpt-4o", messages=messages).choices[0].message.content
    messages.append({"role": "assistant", "content": reply})
    return reply
