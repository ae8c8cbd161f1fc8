"""A folder of agents, and the tasks and halves that it makes.

Each agent is a folder with its source, a benchmark.yaml and two recordings:

    healthy.jsonl.gz   two takes of each scenario: drafting sees the first, and never the second
    buggy.jsonl.gz     the scenarios in which the planted bug shows
"""

import random
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml

import evalkit as ek

AGENTS = Path(__file__).parents[1] / "agents"
SEED = 10
SCRIPT = ("replies", "reworded")


@dataclass(frozen=True)
class Agent:
    folder: Path

    @property
    def name(self):
        return self.folder.name

    @cached_property
    def data(self):
        return yaml.safe_load((self.folder / "benchmark.yaml").read_text("utf-8"))

    @property
    def cases(self):
        fields = ({key: value for key, value in each.items() if key not in SCRIPT} for each in self.data["scenarios"])
        return [ek.Case(**{"scenario": each["test_id"]} | each) for each in fields]

    def workspace(self, place, **settings):
        """A workspace beside a copy of the source alone, so that nothing in reach tells of the bug."""
        source = place / self.name
        shutil.copytree(self.folder, source, ignore=shutil.ignore_patterns("benchmark.yaml", "*.gz", "__pycache__"))
        entry = source / "agent.py"
        environment = f"{entry}:environment" if "def environment(" in entry.read_text("utf-8") else None
        return ek.Workspace(place / "evaluation", f"{entry}:answer", environment=environment, source=source, **settings)


@dataclass(frozen=True)
class Task:
    agent: Agent
    requirement: str

    @property
    def name(self):
        return f"{self.agent.name}/{self.requirement}"

    @property
    def goal(self):
        return self.agent.data["requirements"][self.requirement]


def agents_in(folder=AGENTS):
    return [Agent(file.parent) for file in sorted(Path(folder).glob("*/benchmark.yaml"))]


def tasks_of(agents):
    return [Task(agent, requirement) for agent in agents for requirement in agent.data["requirements"]]


def halves(agents):
    """A seeded split, so that a change made by looking at one half can be measured on the other."""
    tuning = picked(agents, len(agents) // 2)
    return {"tuning": tuning, "held-out": [agent for agent in agents if agent not in tuning]}


def sampled(agents, count, draw=1):
    """Each draw is from the agents that no earlier one used, so a fix is measured on tasks that did not prompt it."""
    tasks = picked(tasks_of(agents), count)
    unused = [agent for agent in agents if all(task.agent != agent for task in tasks)]
    return sampled(unused, count, draw - 1) if draw > 1 else tasks


def picked(items, count, salt=""):
    """A seeded choice, in the order given."""
    places = random.Random(f"{SEED}{salt}").sample(range(len(items)), min(count, len(items)))
    return [items[place] for place in sorted(places)]
