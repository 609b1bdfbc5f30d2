"""Read each folder's views with pandas, DuckDB, pyarrow and polars, and compare with its expected.jsonl."""

import base64
import json
import math
import sys
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow.json

MOST_ROWS = 60  # All rows are read and counted. This many are compared.
NON_FINITE = ("NaN", "Infinity", "-Infinity")


class Number(str):
    """A JSON number, with all its digits."""


def parse(text):
    return json.loads(text, parse_int=Number, parse_float=Number)


def spread(value, name, header, cells):
    """Put value into the columns that the header has for it, or fail."""
    if isinstance(value, dict) and (name not in header or any(f"{name}.{key}" in header for key in value)):
        for key, field in value.items():
            spread(field, key if name is None else f"{name}.{key}", header, cells)
    elif value == {} and any(column.startswith(f"{name}.") for column in header):
        pass  # a struct with no field, where others have some
    elif value is not None:
        assert (name or "value") in header or name in header, f"no column for {name}"
        cells["value" if name is None else name] = value


def same_cell(cell, value):
    if isinstance(value, list) and len(value) <= 1 and same_cell(cell, value[0] if value else None):
        return True  # a scalar feature
    if value is None or isinstance(value, str):
        return (cell or "") == (value or "")
    return bool(cell) and cell[0] in "[{tf" and parse(cell) == value


def check_table(header, rows, expected):
    assert len(rows) == len(expected), f"{len(rows)} rows, want {len(expected)}"
    for row, record in zip(rows[:MOST_ROWS], expected):
        cells = {}
        if header == ["value"] and not (isinstance(record, dict) and list(record) == ["value"]):
            cells["value"] = record
        else:
            spread(record, None, set(header), cells)
        for name, cell in zip(header, row, strict=True):
            assert same_cell(cell, cells.get(name)), f"{name}: {cell!r:.200}, want {cells.get(name)!r:.200}"


def check_numbers(columns, expected):
    """Check the top-level columns that a reader took for numbers."""
    for name, got in columns.items():
        for number, record in zip(got[:MOST_ROWS], expected):
            want = record.get(name) if isinstance(record, dict) else None
            want = want[0] if isinstance(want, list) and want else want
            if isinstance(want, Number) and type(number) in (int, float):
                assert number == type(number)(want), f"{name}: {number}, want {want}"


def check_tables(path, separator, expected, database):
    header = list(pandas.read_csv(path, sep=separator, header=None, nrows=1, dtype=str, na_filter=False).iloc[0])
    check_table(header, pandas.read_csv(path, sep=separator, dtype=str, na_filter=False).values.tolist(), expected)
    check_numbers(pandas.read_csv(path, sep=separator).to_dict("list"), expected)
    options = {"sep": separator, "header": True, "max_line_size": 1 << 18, "buffer_size": 1 << 20}
    check_table(header, database.read_csv(str(path), all_varchar=True, **options).fetchall(), expected)
    check_numbers(database.read_csv(str(path), **options).df().to_dict("list"), expected)


def same_typed(got, want):
    if isinstance(want, list) and not isinstance(got, (list, str)) or got is not None and want == [got]:
        return len(want) <= 1 and same_typed(got, want[0] if want else None)  # a scalar feature
    if want is None or got is None:
        return got is None and (want is None or want in NON_FINITE or want == {})
    if isinstance(got, str):
        return same_text(got, want)
    if isinstance(got, list):
        return len(got) == len(want) and all(map(same_typed, got, want))
    if isinstance(got, dict):
        return all(same_typed(got.get(key), want.get(key)) for key in got.keys() | want.keys())
    if isinstance(want, Number):
        return math.isclose(got, float(want), rel_tol=1e-15) if isinstance(got, float) else got == int(want)
    if hasattr(got, "isoformat"):
        return got.isoformat().startswith(want.removesuffix("Z"))
    return got == want


def same_text(got, want):
    if isinstance(want, list) and len(want) == 1 and same_text(got, want[0]):
        return True  # a scalar feature
    if isinstance(want, dict) and list(want) == ["b64"]:
        return got == want["b64"]
    if isinstance(want, str):
        return got in (want, base64.b64encode(want.encode()).decode())
    return got[:1] in ("[", "{", "t", "f") and parse(got) == want  # a field of mixed types


def check_typed(path, expected):
    arrow = pyarrow.json.read_json(path)
    # It takes some strings for times, whose years Python may not have.
    arrow = arrow.drop_columns([f.name for f in arrow.schema if pyarrow.types.is_timestamp(f.type)])
    for table in polars.read_ndjson(path, infer_schema_length=None), arrow:
        assert len(table) == len(expected), "rows are missing"
        first = table[:MOST_ROWS]
        rows = first.to_dicts() if isinstance(first, polars.DataFrame) else first.to_pylist()
        for row, record in zip(rows, expected):
            is_bare = list(row) == ["value"] and not (isinstance(record, dict) and list(record) == ["value"])
            for name, got in row.items():
                want = record if is_bare else record.get(name)
                assert same_typed(got, want), f"{name}: {got!r:.300}, want {want!r:.300}"


def main():
    folders = sorted(Path(sys.argv[1]).iterdir())
    database = duckdb.connect(config={"threads": 1})
    for folder in folders:
        expected = [parse(line) for line in (folder / "expected.jsonl").read_bytes().split(b"\n")[:-1]]
        if any(record != {} for record in expected):  # Readers refuse a file with no columns.
            print(folder.name, flush=True)
            check_tables(folder / "view.csv", ",", expected, database)
            check_tables(folder / "view.tsv", "\t", expected, database)
            check_typed(folder / "typed.jsonl", expected)


if __name__ == "__main__":
    main()
