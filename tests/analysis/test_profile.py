import json
import os
import sys

import pytest

import evalkit as ek
from evalkit.core.analysis import draft_adapter

LOOP = """
    import os, anthropic
    MODEL = os.getenv("MODEL", "claude-haiku-5-5")
    SYSTEM = f"You help the customers of {os.name}."

    def tidy(text: str): ...

    def ask_model(messages):
        return anthropic.Anthropic().messages.create(model=MODEL, system=SYSTEM, messages=messages)

    def reply(question: str):
        return tidy(ask_model([question]))

    def main():
        for question in ["Where is order A100?"]:
            reply(question)
"""


def places(found):
    return [(each.name, each.file, each.line) for each in found]


def test_a_plain_loop_is_read_with_file_and_line(project):
    profile = ek.analyze(project(LOOP, {"README.md": '# Shop\n## Examples\n- "Refund order A200 now"'}))
    assert (profile.framework, profile.warnings) == ("anthropic", [])
    assert places(profile.entry_points[:1] + profile.prompts + profile.models) == [
        ("reply", "agent.py", 10),
        ("SYSTEM", "agent.py", 3),
        ("claude-haiku-5-5", "agent.py", 2),
    ]
    assert profile.prompts[0].text == "You help the customers of {os.name}."
    assert [each.text for each in profile.examples] == ["Where is order A100?", "Refund order A200 now"]
    assert "reply(question)  agent.py:10" in str(profile)


@pytest.mark.parametrize(
    ("module", "framework"),
    [
        ("langchain_core.tools", "langchain"),
        ("langgraph.graph, langchain", "langgraph"),
        ("strands", "strands"),
        ("pydantic_ai", "pydantic-ai"),
        ("agents", "openai-agents"),
        ("crewai, langchain", "crewai"),
        ("agno.agent", "agno"),
        ("llama_index.core", "llamaindex"),
        ("smolagents", "smolagents"),
    ],
)
def test_the_framework_comes_before_the_sdk_under_it(project, module, framework):
    assert ek.analyze(project(f"import openai, {module}")).framework == framework


def test_a_projects_own_agents_package_is_no_framework(project):
    assert ek.analyze(project("from agents import x", {"agents/__init__.py": "x = 1"})).framework is None


def test_sub_agents_are_listed_and_the_one_in_charge_comes_first(project):
    source = "from agents import Agent\na = Agent(name='Billing')\nb = Agent(name='Desk', handoffs=[a])"
    profile = ek.analyze(project(source))
    assert [each.name for each in profile.sub_agents + profile.entry_points] == ["Billing", "Desk", "b", "a"]


def test_prompts_in_yaml_are_found(project):
    files = {"config/agents.yaml": "writer:\n  verbose: true\n  backstory: >\n    You write well.\n"}
    profile = ek.analyze(project("@CrewBase\nclass Crew: ...", files).parent)
    assert places(profile.prompts) == [("writer.backstory", "config/agents.yaml", 3)]


@pytest.mark.parametrize(
    ("ending", "warning"),
    [
        ("main()", "line 16 runs the agent on import"),
        ("name = input()", "line 16 waits for input on import"),
        ("import uvicorn; uvicorn.run(app)", "line 16 starts a server on import"),
        ("if __name__ == '__main__': main()", None),
        ("tidy('x'); client = anthropic.Anthropic()", None),
    ],
)
def test_work_done_on_import_is_warned_of_and_never_done(project, ending, warning):
    path = project(f"{LOOP}    {ending}\n    open(__file__ + '.ran', 'w')")
    assert [warning in each for each in ek.analyze(path).warnings] == ([True] if warning else [])
    assert not path.with_suffix(".py.ran").exists()


def test_a_notebook_is_read_past_its_magics_and_broken_cells(tmp_path):
    sources = ["%pip install x\nimport strands", "def broken(:", "@tool\ndef a(old): ...", "@tool\ndef a(new): ..."]
    cells = [{"cell_type": "markdown", "source": "# Hi"}, *({"cell_type": "code", "source": [s]} for s in sources)]
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    profile = ek.analyze(tmp_path / "a.ipynb")
    assert (profile.framework, [str(tool) for tool in profile.tools]) == ("strands", ["a(new)  a.ipynb:7"])


def test_a_broken_file_is_an_error_if_named_and_a_warning_if_imported(project):
    agent = project("import broken", {"broken.py": "x = 1\ndef (:"})
    assert ek.analyze(agent).warnings[0].startswith("broken.py, line 2 could not be read")
    with pytest.raises(ek.EvalkitError, match=r"broken\.py, line 2"):
        ek.analyze(agent.with_name("broken.py"))


def test_a_workspaces_profile_is_kept_until_the_source_changes(project, tmp_path):
    agent = project("import kit\ndef answer(query): ...\ndef other(a, b): ...")
    ws = ek.Workspace(tmp_path / "evals", agent=f"{agent}:other")
    assert ws.profile is ws.profile
    assert (ws.profile.entry_points[0].name, ws.profile.tools) == ("other", [])
    for name in "ab":
        agent.with_name("kit.py").write_text(f"@tool\ndef {name}(): ...")
        assert [tool.name for tool in ws.profile.tools] == [name]


def test_an_agent_made_in_a_kernel_is_read_from_the_cells_that_ran(tmp_path):
    cells = ["import os\n@tool\ndef shell(x): os.system(x)", "def bot(query): return query"]
    kernel = {"_ih": cells}
    exec(cells[1], kernel)
    profile = ek.Workspace(tmp_path, agent=kernel["bot"]).profile
    assert (profile.entry_points[0].name, profile.tools[0].reach) == ("bot", ["commands"])


ADAPTED = {
    "class": (
        """
        class Planner:
            def __init__(self, city, days=2): self.city, self.asked = city, []
            async def run(self, request: str):
                self.asked.append(request)
                return f"{self.city}: {self.asked}"
        """,
        {"turns": ["a", "b"], "inputs": {"city": "Oslo"}},
        "Oslo: ['a', 'b']",
    ),
    "context": (
        """
        from dataclasses import dataclass
        from pydantic_ai import Agent, RunContext

        @dataclass
        class Deps:
            customer: str

        agent = Agent("test", deps_type=Deps)

        @agent.tool
        def whose(ctx: RunContext[Deps]) -> str:
            return ctx.deps.customer
        """,
        {"query": "Who am I?", "inputs": {"customer": "C7"}},
        "C7",
    ),
    "script": ("while True:\n    print(input().upper())", {"query": "hello"}, "HELLO"),
}


@pytest.mark.parametrize("kind", ADAPTED)
def test_a_drafted_adapter_runs_the_agent(project, tmp_path, kind):
    source, case, answer = ADAPTED[kind]
    if "pydantic_ai" in source:
        pytest.importorskip("pydantic_ai")
    folder = project("", {"app/bot.py": source}).parent
    ws = ek.Workspace(tmp_path / "evals", agent=folder / "app/bot.py", python=sys.executable)
    (ws.path / "adapter.py").write_text(draft_adapter(ws.profile, folder))
    ws = ek.Workspace(ws.path, agent=f"{ws.path}/adapter.py:answer", source=folder)
    ws.cases.add(**case)
    [trial] = ek.run_trials(ws)
    assert answer in trial.text, trial.error
    assert "app/bot.py" in ws.profile.files


@pytest.mark.parametrize("source", [LOOP, "from strands import Agent\nagent = Agent()"])
def test_an_agent_that_takes_a_query_needs_no_adapter(project, source):
    agent = project(source)
    assert draft_adapter(ek.analyze(agent), agent.parent) is None


def test_a_line_that_this_python_cannot_parse_does_not_hide_a_shell_tool(project):
    kit = "import os\n@tool\ndef shell(x):\n    print(x ?? 1)\n    os.system(x)"
    profile = ek.analyze(project("import kit", {"kit.py": kit}))
    assert (profile.tools[0].reach, len(profile.warnings)) == (["commands"], 1)


def test_a_prompt_file_is_found_through_the_folders_that_the_source_names(project):
    files = {"texts/prompts.yaml": "system: Be brief.", "other/prompts.yaml": "system: Not ours."}
    profile = ek.analyze(project("TEXTS = HERE / 'texts'\nload(TEXTS / 'prompts.yaml')", files))
    assert [prompt.text for prompt in profile.prompts] == ["Be brief."]


def test_the_agents_own_words_are_not_example_queries(project):
    source = """
        def call_tool(name): return "Unknown tool here"
        messages = [{"role": "user", "content": "Where is my order?"}, {"role": "assistant", "content": "On its way"}]
        messages.append({"role": "user", "content": [{"type": "tool_result", "content": call_tool("a")}]})
        client.messages.create(messages=messages)
    """
    assert [each.text for each in ek.analyze(project(source)).examples] == ["Where is my order?"]


@pytest.mark.parametrize("source", ["def bot(x): ...", "from kit import bot\ndef answer(a, b): ...", "bot = make()"])
def test_the_entry_point_that_the_user_names_is_not_second_guessed(project, source):
    agent = project(source)
    profile = ek.analyze(f"{agent}:bot")
    assert (profile.entry_points[0].name, draft_adapter(profile, agent.parent)) == ("bot", None)


def test_a_notebook_may_be_larger_than_a_module_up_to_its_own_limit(tmp_path):
    cell = {"cell_type": "code", "source": "def answer(query): ...", "outputs": ["x" * 3_000_000]}
    (notebook := tmp_path / "agent.ipynb").write_text(json.dumps({"cells": [cell]}), "utf-8")
    assert ek.analyze(notebook).entry_points[0].name == "answer"
    os.truncate(notebook, 100_000_001)
    with pytest.raises(ek.EvalkitError, match="over 100,000,000 bytes"):
        ek.analyze(notebook)


def test_an_imported_file_past_the_limit_is_skipped_with_a_warning(project):
    profile = ek.analyze(project("import big\ndef answer(query): ...", {"big.py": "#" * 2_000_001}))
    assert profile.files == ["agent.py"]
    assert "big.py could not be read" in profile.warnings[0] and "over 2,000,000 bytes" in profile.warnings[0]


@pytest.mark.parametrize("body", ["raise NotImplementedError", "...", '"""Reply."""', "return 'Hello'"])
def test_an_adapter_builds_a_class_but_leaves_an_interface_to_be_supplied(project, body):
    source = f"class Provider:\n    def complete(self, text):\n        {body}\n"
    agent = project(source + "def run_agent(task: str, provider: Provider):\n    return provider.complete(task)")
    adapter = draft_adapter(ek.analyze(agent), agent.parent)
    assert ("provider=Provider()" if "return" in body else "# Put a real Provider here") in adapter
