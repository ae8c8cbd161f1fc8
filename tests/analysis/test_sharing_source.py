import pytest

import evalkit as ek
from evalkit.core.analysis import read_only_tools, source_excerpt

PRIVATE = [".env", "conf/.env.local", "id_rsa", "tls.pem", "credentials.json", ".streamlit/secrets.toml", ".git/config"]
PRIVATE += ["local.py", "data/a.txt", "sub/notes.txt", "../outside.txt", "evals/cases.jsonl"]
LINKS = {"to_env.txt": ".env", "to_outside.txt": "../outside.txt", "up": ".."}


@pytest.fixture
def folder(project):
    files = dict.fromkeys(PRIVATE, "PROMPT = 'hidden treasure'") | {
        "evals/evalkit.toml": "",
        "big.txt": "word\n" * 20_000,
    }
    files |= {
        ".gitignore": "local.py\ndata/\n!data/a.txt\n*.log\n!kept.log",
        "sub/.gitignore": "*.txt",
        "kept.log": "ok",
    }
    folder = project("import local\nKEY = 'sk-ant-api03-abcdefgh12345678'\ndef answer(query): ...", files).parent
    for name, target in LINKS.items():
        (folder / name).symlink_to(target)
    return folder


def test_private_files_cannot_be_listed_read_or_searched(folder):
    list_files, read_file, search = read_only_tools(folder)
    assert list_files().split() == [
        ".gitignore",
        "agent.py",
        "big.txt",
        "kept.log",
        "requirements.txt",
        "sub/.gitignore",
    ]
    for path in [*PRIVATE, *LINKS, "up/outside.txt", "up/project/.env", str(folder.parent / "outside.txt"), "a\0b"]:
        assert read_file(path).startswith("That is not a readable"), path
    assert search("treasure") == search("abcdefgh") == "No matches."


def test_replies_are_numbered_masked_and_bounded(folder):
    _, read_file, search = read_only_tools(folder)
    assert read_file("agent.py", 2).startswith("2: KEY = '[masked]'")
    assert search("DEF ANSWER") == "agent.py:3: def answer(query): ..."
    assert max(len(read_file("big.txt")), len(search("word"))) < 8_100


def test_an_ignored_module_reaches_neither_the_excerpt_nor_the_profile(folder):
    profile = ek.analyze(folder / "agent.py")
    shared = source_excerpt(profile, folder, 10_000) + repr(profile)
    assert "def answer" in shared
    assert "treasure" not in shared
    assert "abcdefgh" not in shared


@pytest.mark.parametrize("budget", [0, 200, 1_000, 5_000])
def test_an_excerpt_keeps_to_its_budget_with_the_agents_parts_first(project, budget):
    agent = project("filler = 1\n" * 2_000 + "@tool\ndef refund(): ...\ndef answer(query): ...")
    excerpt = source_excerpt(ek.analyze(agent), agent.parent, budget)
    assert len(excerpt) <= budget
    assert ("2002: def refund" in excerpt and "2003: def answer" in excerpt) == (budget > 0)
