"""Cases from the files and tables in which people keep them."""

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from pydantic_core import from_json

from evalkit.core.cases.fields import TASK_FIELDS, Row, as_typed, cases_of, field_named
from evalkit.core.files import StrPath, as_json, read_text
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError

if TYPE_CHECKING:
    from pandas import DataFrame
    from python_calamine import CalamineWorkbook

SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEADER_WITHIN = 30
MOST_CELLS = 5_000_000
MARKDOWN_RULE = re.compile(r"[-:\s]*")
NO_HEADER = "no column holds the task. Name one of them query, input, question, prompt, inputs or turns."

Cells = tuple[int, list[str]]


def read_cases(source: "StrPath | DataFrame") -> list[Case]:
    """The test cases in a JSONL, JSON, CSV, TSV or Excel file, or in a DataFrame. Nothing is written.

    The usual column names are understood in any letter case: `input`, `question` or `prompt` for the query, `id`
    for the test id and `expected_output` for the reference. Other columns are kept in `metadata`. A case with no
    id is named after what it asks.

        cases = ek.read_cases("questions.csv")
    """
    if not isinstance(source, str | os.PathLike):
        return cases_of(_frame_rows(source), "The DataFrame", "row")
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if suffix in SPREADSHEETS:
        return _workbook_cases(path)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return json_cases(read_text(path), str(path))
    if suffix in (".csv", ".tsv", ".txt"):
        return table_cases(read_text(path), str(path))
    raise EvalkitError(f"Cannot read cases from {path}. Give a .jsonl, .json, .csv, .tsv or .xlsx file.")


def json_cases(text: str, origin: str) -> list[Case]:
    """The cases in JSON text: one on each line, or a list of them, which an object may wrap."""
    try:
        document = from_json(text)
    except ValueError as error:
        if re.match(r'\s*(\[|\{\s*\n|\{\s*"[^"]*"\s*:\s*\[\s*\n)', text):
            raise _bad_json(origin, error) from None
        return cases_of(_json_lines(text, origin), origin)
    return cases_of(_json_items(text, document), origin)


def table_cases(text: str, origin: str, columns: list[str] | None = None) -> list[Case]:
    """The cases in delimited text. Given `columns`, text with no header is read as tab-separated under those."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiters = "\t,;|" if columns or origin.lower().endswith(".tsv") else ",\t;|"  # the first wins a tie
    delimiter = max(delimiters, key=lambda each: _header_fit(_likely_header(text, each)))
    table = list(_delimited(text, delimiter, origin))
    if columns and not _header_fit(next((cells for _, cells in table if any(cells)), [])):
        table.insert(0, (0, columns))
    return cases_of(_under_header(table, origin, "line"), origin)


def _json_lines(text: str, origin: str) -> Iterator[Row]:
    # Not splitlines(): JSON strings may hold U+2028 and the like unescaped.
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():
            try:
                yield number, from_json(line.removesuffix(","))
            except ValueError as error:
                raise _bad_json(origin, error, number) from None


def _json_items(text: str, document: Any) -> Iterator[Row]:
    """The items of a document's list, each with the line on which it starts."""
    position = 0
    if key := _wrapping_key(document):
        opening = re.search(rf'"{re.escape(key)}"\s*:\s*\[', text)
        document, position = document[key], opening.start() if opening else 0
    if not isinstance(document, list):
        yield text.count("\n", 0, len(text) - len(text.lstrip())) + 1, document
        return
    decoder, not_space = json.JSONDecoder(), re.compile(r"[^\s,]")
    line, counted, position = 1, 0, text.index("[", position) + 1
    for item in document:
        start = next(not_space.finditer(text, position)).start()
        line, counted = line + text.count("\n", counted, start), start
        yield line, item
        position = decoder.raw_decode(text, start)[1]


def _wrapping_key(document: Any) -> str | None:
    """The key of the one list of cases in an object such as {"version": 2, "tests": [...]}."""
    if not isinstance(document, dict) or any(field_named(key) in TASK_FIELDS for key in document):
        return None
    lists = [key for key, value in document.items() if isinstance(value, list) and not field_named(key)]
    keys = [key for key in lists if document[key] and isinstance(document[key][0], dict)] or lists
    return str(keys[0]) if len(keys) == 1 else None


def _bad_json(origin: str, error: ValueError, line: int | None = None) -> EvalkitError:
    problem, _, place = str(error).rpartition(" at line ")
    own_line, _, column = place.partition(" column ")
    return EvalkitError(f"{origin}, line {line or own_line}: not valid JSON ({problem}, column {column}). Correct it.")


def _likely_header(text: str, delimiter: str) -> list[str]:
    top = islice(csv.reader(io.StringIO(text), delimiter=delimiter), HEADER_WITHIN)
    return max(filter(_header_fit, top), key=_header_fit, default=[])


def _delimited(text: str, delimiter: str, origin: str) -> Iterator[Cells]:
    # Spaces are part of a cell, unless the header shows that the file puts one after each separator.
    later_names = _likely_header(text, delimiter)[1:]
    spaced = bool(later_names) and all(name.startswith(" ") for name in later_names)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        advice = 'Close the quotes that open a cell, and write a quote inside it as "".'
        raise EvalkitError(f"{origin}, line {line}: {error}. {advice}") from None


def _header_fit(cells: Iterable[str]) -> int:
    """How many of a case's fields a row names, or 0 if the task is not among them."""
    fields = {field_named(cell) for cell in cells if len(cell) < 100} - {None}
    return len(fields) if fields & TASK_FIELDS else 0


def _under_header(table: list[Cells], origin: str, unit: str) -> Iterator[Row]:
    """The rows below the header, which a title may precede. Only an empty cell is missing."""
    table = [(number, cells) for number, cells in table if any(cell.strip() for cell in cells)]
    if not table:
        return
    top = max(range(min(len(table), HEADER_WITHIN)), key=lambda index: _header_fit(table[index][1]))
    # A title is narrower than the header. Below a row as wide, a lone "user" or "task" is a value and not a name.
    width = sum(map(bool, table[top][1]))
    if top and _header_fit(table[top][1]) == 1 and sum(map(bool, table[top - 1][1])) >= width > 1:
        top = 0
    header_number, header = table[top]
    if not _header_fit(header):
        raise EvalkitError(f"{origin}, {unit} {header_number} ({', '.join(header):.200}): {NO_HEADER}")
    names = [name.strip() or f"column {index}" for index, name in enumerate(header, 1)]
    _refuse_twins(names, f"{origin}, {unit} {header_number}")
    for number, cells in table[top + 1 :]:
        if any(cell.strip() for cell in cells[len(names) :]):
            advice = "Put quotes around text that holds the separator, or name the extra column."
            raise EvalkitError(f"{origin}, {unit} {number}: {len(cells)} cells under {len(names)} columns. {advice}")
        if cells != header and not (len(cells) > 2 and all(MARKDOWN_RULE.fullmatch(cell) for cell in cells)):
            yield number, {name: cell for name, cell in zip(names, cells, strict=False) if cell}


def _refuse_twins(names: list[str], place: str) -> None:
    if twins := [name for name, count in Counter(names).items() if count > 1]:
        raise EvalkitError(f"{place}: two columns are named {twins[0]!r}. Rename one.")


def _workbook_cases(path: Path) -> list[Case]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    tables = {}
    try:
        with CalamineWorkbook.from_path(path) as book:
            for sheet in book.sheets_metadata:
                if sheet.visible == SheetVisibleEnum.Visible:
                    tables[sheet.name] = _sheet_cells(book, sheet.name, merges=path.suffix.lower() != ".ods")
    except (CalamineError, OSError) as error:
        raise EvalkitError(f"Cannot read {path}: {error}. Check the path, or save it again as .xlsx.") from None
    with_cases = [name for name, rows in tables.items() if any(_header_fit(row) for _, row in rows[:HEADER_WITHIN])]
    if not with_cases:
        raise EvalkitError(f"{path}: {NO_HEADER}")
    if len(with_cases) > 1:
        advice = "Pass one as a DataFrame: pandas.read_excel(path, sheet_name, dtype=str, engine='calamine')."
        raise EvalkitError(f"{path} has cases on several sheets ({', '.join(with_cases)}). {advice}")
    origin = f"{path}, sheet {with_cases[0]}"
    return cases_of(_under_header(tables[with_cases[0]], origin, "row"), origin, "row")


def _sheet_cells(book: "CalamineWorkbook", name: str, merges: bool) -> list[Cells]:
    """A sheet's cells as text. One that is merged down several rows, such as a scenario, belongs to each."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    last_row, last_column = (place + 1 for place in sheet.end or (0, 0))
    if last_row * last_column > MOST_CELLS:
        reach = f"Sheet {name} reaches row {last_row:,} and column {last_column:,}, which is over {MOST_CELLS:,} cells"
        raise EvalkitError(f"{reach}. Delete the rows and columns beyond the cases, or save it as CSV.")
    rows = [list(map(as_typed, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else []:
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row) and any(row):
                row[column] = rows[top][column]
    return list(enumerate(rows, 1))


def _frame_rows(frame: Any) -> Iterator[Row]:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise EvalkitError(f"Cannot read cases from a {type(frame).__name__}. Give a file's path or a DataFrame.")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names = [str(name).strip() for name in frame.columns]
    _refuse_twins(names, "The DataFrame")
    if len(frame) and not _header_fit(names):
        raise EvalkitError(f"The DataFrame ({', '.join(names):.200}): {NO_HEADER}")
    for number, (values, present) in enumerate(zip(frame.to_numpy(object), frame.notna().to_numpy(), strict=True)):
        row = {name: value for name, value, there in zip(names, values, present, strict=True) if there}
        if any(not isinstance(value, str) or value for value in row.values()):
            yield number, msgspec.json.decode(as_json(row, _plain))


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's, and anything else, such as a Timestamp, as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
