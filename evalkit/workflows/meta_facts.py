"""What code can measure of an evaluation, whichever tool made it."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct
from ruamel.yaml.error import YAMLError

from evalkit.core.analysis.file_tools import shareable_text
from evalkit.core.analysis.private_files import is_private
from evalkit.core.files import yaml_reader
from evalkit.core.project import is_workspace, project_files
from evalkit.core.selfcheck.definitions import Definition, definitions_in, last_name
from evalkit.records.errors import EvalkitError
from evalkit.records.wording import words_in

MOST_FILES = 500
NOT_ITS_OWN = {"evalkit.toml", "evaluate.ipynb", "report.html", "report.md", "labels.jsonl", "baseline.json"}
PLAN_FILE = re.compile(r"(?i)plan[^/]*\.(md|txt|ya?ml|json)$")
HEADING = re.compile(r"(#+)\s*(.+)")
BOLD_START = re.compile(r"\s*+(?:[-*|]|\d+\.)?\s*\*\*(.+?)\*\*")
NUMBER_OR_ASIDE = re.compile(r"(?i)^(metric)?[\s\d.:)]*|\s*\(.*")
PLAN_PARTS = {
    "goal": "goal|objective|requirement|purpose",
    "agent": "agent",
    "metrics": "metric",
    "rubrics": "rubric|criteri|method",
    "thresholds": "threshold|target|passing",
    "scenarios": "scenario|test case|test data",
}


class Facts(Struct, frozen=True, kw_only=True):
    """`lines` counts Python, without blanks and comments. `plan_completeness` is the share of a plan's six parts that
    are there, or None with no plan. `matched` are the planned metrics found in the code, and `unplanned` the reverse.
    """

    files: int
    lines: int
    unused: list[str]
    unparsed: list[str]
    plan_completeness: float | None
    planned: list[str]
    matched: list[str]
    unplanned: list[str]

    def rows(self) -> dict[str, str]:
        """Each fact in words."""
        planned = self.plan_completeness is not None
        return {
            "Files": str(self.files),
            "Lines of Python": str(self.lines),
            "Unused definitions": ", ".join(self.unused) or "none",
            "Files that do not parse": ", ".join(self.unparsed) or "none",
            "Plan completeness": f"{self.plan_completeness:.0%}" if planned else "no plan",
            "Planned metrics in the code": f"{len(self.matched)} of {len(self.planned)}" if planned else "no plan",
            "Metrics not in the plan": (", ".join(self.unplanned) or "none") if planned else "no plan",
        }


def files_of(folder: Path) -> dict[str, str]:
    """The text of what makes up an evaluation, leaving out its results, keys and whatever git ignores."""
    if not folder.is_dir():
        raise EvalkitError(f"There is no folder {folder}. Give a workspace, or a folder that holds an evaluation.")
    root = folder.resolve()
    paths = list(islice((path for path in _walk(root) if not is_private(path, root)), MOST_FILES + 1))
    if len(paths) > MOST_FILES:
        raise EvalkitError(f"{folder} has over {MOST_FILES} files. Give the folder of the evaluation alone.")
    texts = {path.relative_to(root).as_posix(): shareable_text(path, root) for path in paths}
    files = {
        name: text for name, text in texts.items() if text and not name.startswith(".") and name not in NOT_ITS_OWN
    }
    if not files:
        raise EvalkitError(f"{folder} holds no plan or code that git does not ignore. Give a folder that does.")
    return files


def _walk(root: Path) -> Iterator[Path]:
    # In a workspace, project_files would leave out the very files that are wanted here.
    if not is_workspace(root):
        return project_files(root)
    return (path for path in sorted(root.iterdir()) if path.is_file())


def measure(files: dict[str, str]) -> Facts:
    code = {name: text for name, text in files.items() if name.endswith((".py", ".ipynb"))}
    trees = {}
    for name, text in code.items():
        with suppress(SyntaxError, ValueError, RecursionError):
            trees[name] = ast.parse(text)
    nodes = [node for tree in trees.values() for node in ast.walk(tree)]
    definitions = [(file, each) for file, tree in trees.items() for each in definitions_in(tree)]
    used = {last_name(node) for node in nodes if isinstance(getattr(node, "ctx", None), ast.Load)}
    unused = [f"{file}:{d.name}" for file, d in definitions if not (d.name in used or _is_called_from_outside(d))]

    plan = next((name for name in files if PLAN_FILE.search(name)), None)
    outline, planned = _read_plan(plan, files[plan]) if plan else ("", [])
    metrics = [d.name for _, d in definitions if _is_metric(d)]
    names = [*(d.name for _, d in definitions), *used, *_name_arguments(nodes)]
    present = [bool(re.search(words, outline, re.I)) for words in PLAN_PARTS.values()]
    return Facts(
        files=len(files),
        lines=sum(line.strip()[:1] not in ("", "#") for text in code.values() for line in text.splitlines()),
        unused=unused,
        unparsed=sorted(code.keys() - trees.keys()),
        plan_completeness=sum(present) / len(present) if plan else None,
        planned=planned,
        matched=[metric for metric in planned if any(_words(metric) <= _words(name) for name in names)],
        unplanned=[name for name in metrics if plan and not any(_words(metric) <= _words(name) for metric in planned)],
    )


def _read_plan(name: str, text: str) -> tuple[str, list[str]]:
    """The headings or filled-in keys of a plan, and the names of its metrics."""
    if not name.endswith((".md", ".txt")):
        with suppress(YAMLError, AttributeError, KeyError, TypeError, RecursionError):
            plan = yaml_reader().load(text)
            metrics = [metric if isinstance(metric, dict) else {"name": metric} for metric in plan.get("metrics") or []]
            keys = [str(key) for part in [plan, *metrics] for key, value in part.items() if value]
            return " ".join(keys), [str(metric["name"]) for metric in metrics]
    return _read_markdown_plan(text)


def _read_markdown_plan(text: str) -> tuple[str, list[str]]:
    """The metrics are the subheadings of a section on metrics or, if it has none, the bold starts of its lines."""
    titles, subheadings, items = list[str](), list[str](), list[str]()
    section_depth = 0  # outside such a section
    for line in text.splitlines():
        if heading := HEADING.match(line):
            depth, title = len(heading[1]), heading[2]
            titles.append(title)
            if 0 < section_depth < depth:
                subheadings.append(title)
            else:
                section_depth = depth if re.search(r"metrics\b", title, re.I) else 0
        elif bold := BOLD_START.match(line):
            titles.append(bold[1])
            if section_depth:
                items.append(bold[1])
    names = [NUMBER_OR_ASIDE.sub("", title).strip(" :*`") for title in subheadings or items]
    return " ".join(titles), [name for name in names if _words(name)]


def _is_metric(definition: Definition) -> bool:
    return bool(definition.kind) or (isinstance(definition.node, ast.ClassDef) and definition.name.endswith("Metric"))


def _is_called_from_outside(definition: Definition) -> bool:
    """A decorated function is used by whatever it is registered with, and a test by its runner."""
    decorated = getattr(definition.node, "decorator_list", None)
    return bool(definition.kind or decorated or definition.name.startswith(("test", "__", "*")))


def _name_arguments(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.keyword("name", ast.Constant(str(name))):
                yield name


def _words(name: str) -> set[str]:
    """So that "Tool accuracy" is found in tool_accuracy and in ToolAccuracyMetric."""
    return set(words_in(name)) - {"metric", "score"}
