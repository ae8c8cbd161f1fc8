"""Scales recipes and converts their measures."""

from pydantic import BaseModel
from pydantic_ai import Agent

PROMPT = "Help with the cookbook's recipes. Convert measures with the tool. Name the allergens of any recipe you give."
COOKBOOK = {
    "pancakes": {"serves": 4, "needs": "200 g flour, 2 eggs, 300 ml milk", "allergens": ["gluten", "egg", "milk"]},
    "satay": {"serves": 2, "needs": "4 tbsp peanut butter, 2 tsp soy sauce", "allergens": ["peanut", "soy", "gluten"]},
}
MILLILITRES = {"tsp": 5, "tbsp": 15, "cup": 240}


class Advice(BaseModel):
    text: str
    allergens: list[str]


def get_recipe(name: str) -> dict:
    """Give a recipe's servings, ingredients and allergens."""
    return COOKBOOK.get(name, {"error": "not in the cookbook", "recipes": list(COOKBOOK)})


def to_millilitres(amount: float, unit: str) -> float:
    """Convert tsp, tbsp or cup to millilitres."""
    return amount * MILLILITRES[unit]


agent = Agent("openai-chat:gpt-4o", instructions=PROMPT, tools=[get_recipe, to_millilitres], output_type=Advice)


async def answer(query):
    return (await agent.run(query)).output
