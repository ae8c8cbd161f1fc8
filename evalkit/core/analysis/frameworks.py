"""The frameworks and SDKs that analysis knows."""

# By top-level package. A framework comes before those that it is built on or borrows from.
FRAMEWORKS = {
    "crewai": "crewai",
    "strands": "strands",
    "pydantic_ai": "pydantic-ai",
    "agents": "openai-agents",
    "smolagents": "smolagents",
    "agno": "agno",
    "phi": "agno",
    "claude_agent_sdk": "claude-agent-sdk",
    "autogen": "autogen",
    "langgraph": "langgraph",
    "llama_index": "llamaindex",
    "langchain": "langchain",
    "anthropic": "anthropic",
    "openai": "openai",
    "litellm": "litellm",
    "ollama": "ollama",
    "mcp": "mcp",
    "fastmcp": "mcp",
}


def framework_of(libraries: list[str]) -> str | None:
    """The first framework that is imported, itself or through a companion such as `langchain_core`."""
    for package, framework in FRAMEWORKS.items():
        if package in libraries or (package != "agents" and any(name.startswith(f"{package}_") for name in libraries)):
            return framework
    return None
