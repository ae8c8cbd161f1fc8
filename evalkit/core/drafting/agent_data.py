"""The records that an agent works on, read from its project without running it, so that cases can name real ones."""

import ast
import csv
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from evalkit.core.analysis.file_tools import shareable_files, shareable_text
from evalkit.core.files import read_text, yaml_reader
from evalkit.records.errors import EvalkitError
from evalkit.records.profile import Profile
from evalkit.records.wording import shortened

MAX_FILES, MAX_BYTES, MAX_ROWS, MAX_DOCUMENTS, DOCUMENT_BUDGET = 200, 1_000_000, 50, 8, 1_500
NOT_FOR_THE_AGENT = re.compile(
    r"(?i)readme|licen[sc]e|change|contributing|requirements|notice|code.of.conduct|claude|agents"
)
DATABASES = (".db", ".sqlite", ".sqlite3")
TYPE_NAMES = {"string", "integer", "number", "boolean", "object", "function"}
TEXTS = (".py", ".ipynb", ".json", ".jsonl", ".csv", ".yaml", ".yml", ".sql")
INSERT = re.compile(r"(?is)insert\s+(?:or\s+\w+\s+)?into\s+(\w+)\s*(?:\(([^)]*)\))?\s*values\s*([^;]*)")

Row = dict[str, Any]


@dataclass(frozen=True)
class Table:
    """Records of one kind. The first column of a row identifies it."""

    name: str
    rows: list[Row]

    def __str__(self) -> str:
        rows = (json.dumps(row, ensure_ascii=False) for row in varied_first(self.rows)[:8])
        return "\n  ".join([f"{self.name}:", *rows])


def files_near(profile: Profile, folder: Path, source: str) -> dict[str, Path]:
    """The shareable files that belong with the agent, by name. Its project may be a repository of many others."""
    home = Path(profile.files[0]).parent if profile.files else Path()
    names = (file.relative_to(folder.resolve()) for file in islice(shareable_files(folder), MAX_FILES * 20))
    near = [
        name.as_posix()
        for name in names
        if name.is_relative_to(home) or name.name in source or name.parts[0] in ("data", "fixtures")
    ]
    return {name: folder / name for name in list(dict.fromkeys([*profile.files, *near]))[:MAX_FILES]}


def tables_in(files: Iterable[Path]) -> list[Table]:
    """The tables in data files, in SQLite stores and in Python literals. A file that cannot be read has none."""
    tables: list[Table] = []
    for file in (file for file in files if file.suffix in DATABASES + TEXTS):
        with suppress(EvalkitError, ValueError, SyntaxError, RecursionError, csv.Error, YAMLError, sqlite3.Error):
            tables += _read(file)
    # A tool's schema is spelt like a table, but holds the names of types.
    return [table for table in tables if table.rows and not TYPE_NAMES.intersection(table.rows[0].values())]


def documents_in(files: dict[str, Path]) -> str:
    """The project's prose, such as a policy or a knowledge base, with each file under its name."""
    prose = [name for name, file in files.items() if file.suffix in (".md", ".txt") and _is_small(file)]
    sections = []
    for name in [name for name in prose if not NOT_FOR_THE_AGENT.match(files[name].name)][:MAX_DOCUMENTS]:
        with suppress(EvalkitError):
            sections.append(f"### {name}\n{shortened(read_text(files[name]), DOCUMENT_BUDGET)}")
    return "\n".join(sections)


def _is_small(file: Path) -> bool:
    return file.is_file() and file.stat().st_size <= MAX_BYTES


def _read(file: Path) -> Iterable[Table]:
    if file.suffix in DATABASES:
        return _in_database(file)
    if not _is_small(file):
        return []
    text = read_text(file)
    match file.suffix:
        case ".py" | ".ipynb":
            return _in_python(ast.parse(shareable_text(file, file.parent) or ""))
        case ".sql":
            return _in_sql(text)
        case ".csv":
            return _in_data(file.stem, list(csv.DictReader(text.splitlines(keepends=True))))
        case ".jsonl":
            return _in_data(file.stem, [json.loads(line) for line in text.split("\n") if line.strip()])
        case ".json":
            return _in_data(file.stem, json.loads(text))
    return _in_data(file.stem, yaml_reader().load(text))


def _in_database(file: Path) -> Iterator[Table]:
    # Immutable, or merely reading would leave journal files in the agent's project.
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?immutable=1", uri=True)) as database:
        database.row_factory = sqlite3.Row
        for (name,) in database.execute("select name from sqlite_master where type = 'table'").fetchall():
            quoted = name.replace('"', '""')
            yield from _in_data(
                name, [dict(row) for row in database.execute(f'select * from "{quoted}" limit {MAX_ROWS}')]
            )


def _in_python(tree: ast.Module) -> Iterator[Table]:
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=value):
                if isinstance(value, ast.Dict | ast.List | ast.Tuple):
                    yield from _in_data(ast.unparse(target).split(".")[-1], _literal(value))
            case ast.Call(args=[ast.Constant(value=str(sql)), rows]) if insert := INSERT.search(sql):
                yield from _in_data(insert[1], _literal(rows))
            case ast.Constant(value=str(sql)):
                yield from _in_sql(sql)


def _in_sql(sql: str) -> Iterator[Table]:
    for name, columns, values in INSERT.findall(sql):
        with suppress(SyntaxError, TypeError):
            rows = _literal(ast.parse(f"[{values}]", mode="eval").body)
            if names := re.findall(r"\w+", columns):
                rows = [dict(zip(names, row, strict=False)) for row in rows if isinstance(row, list)]
            yield from _in_data(name, rows)


def _literal(node: ast.expr | None) -> Any:
    """The data that an expression spells out. A constructor counts as its arguments, and the rest is None."""
    match node:
        case ast.Constant(value=value):
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Call(args=items, keywords=[]):
            return [_literal(item) for item in items]
        case ast.Call(keywords=keywords):
            return {keyword.arg: _literal(keyword.value) for keyword in keywords}
        case ast.Dict(keys=keys, values=values):
            return {k.value: _literal(v) for k, v in zip(keys, values, strict=True) if isinstance(k, ast.Constant)}
    return None


def _in_data(name: str, data: Any, depth: int = 2) -> Iterator[Table]:
    if isinstance(data, list):
        yield Table(name, [row for item in data[:MAX_ROWS] if (row := _row(item))])
    elif isinstance(data, dict):
        items = list(islice(data.items(), MAX_ROWS))
        if len({type(value) for _, value in items} - {int}) <= 1:  # values of one kind: records by their key
            yield Table(name, [{"key": key} | _row(value, first="value") for key, value in items if _plain(key)])
        for key, value in items if depth else []:
            if isinstance(value, list | dict) and any(isinstance(part, dict) for part in _parts(value)):
                yield from _in_data(str(key), value, depth - 1)


def _parts(value: list[Any] | dict[Any, Any]) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value


def _row(item: Any, first: str = "key") -> Row:
    if isinstance(item, list):
        item = {f"column_{place + 1}" if place else first: value for place, value in enumerate(item)}
    elif not isinstance(item, dict):
        return {first: item} if first == "value" and _plain(item) else {}
    return {str(column): value for column, value in item.items() if _plain(value)}


def _plain(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and 0 < len(value) <= 200)


def varied_first(rows: list[Row]) -> list[Row]:
    """The rows, starting with those that show a state (a status, a flag) that no earlier one has."""
    seen: set[tuple[str, Any]] = set()
    columns = {column: {row.get(column) for row in rows} for row in rows for column in row}
    novel: list[Row] = []
    rest: list[Row] = []
    for row in rows:
        states = {(column, value) for column, value in row.items() if len(columns[column]) <= len(rows) / 2}
        (novel if states - seen else rest).append(row)
        seen |= states
    return novel + rest
