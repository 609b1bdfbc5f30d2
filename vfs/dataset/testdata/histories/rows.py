"""Random rows, and cases that say what a table's own reader gave."""

import base64
import datetime
import decimal
import json
import random
from pathlib import Path

import numpy as np
import pyarrow as pa

CITIES = ["Oslo", "北京", "São Paulo", "a/b=c 100%+"]


def random_value(rng: random.Random, t: pa.DataType):
    """Has few distinct values for each type, so that any column can partition a table."""
    pick = rng.randrange(4)
    if rng.random() < 0.15:
        return None
    if pa.types.is_struct(t):
        return {f.name: random_value(rng, f.type) for f in t}
    if pa.types.is_map(t):
        return [(key, random_value(rng, t.item_type)) for key in range(pick)]
    if pa.types.is_list(t) or pa.types.is_large_list(t):
        return [random_value(rng, t.value_type) for _ in range(pick)]
    if pa.types.is_boolean(t):
        return pick < 2
    if pa.types.is_integer(t):
        return [0, -7, 42, 2 ** (t.bit_width - 1) - 1][pick]
    if pa.types.is_floating(t):
        return [0.1, -2.5, 1234.56, 0.0][pick]
    if pa.types.is_decimal(t):
        return decimal.Decimal(["0.00", "-1.25", "99999.99", "0.07"][pick])
    if pa.types.is_date(t):
        return datetime.date.fromisoformat(["1969-12-31", "2024-02-29", "2024-03-01", "1901-01-01"][pick])
    if pa.types.is_timestamp(t):
        text = ["1969-12-31 23:59:58.5", "2024-02-29 00:00:00", "2024-03-01 12:00:00.123456", "2038-01-20 01:02:03"]
        return datetime.datetime.fromisoformat(text[pick]).replace(tzinfo=datetime.UTC if t.tz else None)
    if pa.types.is_binary(t) or pa.types.is_large_binary(t):
        return [b"\xff\x00", b"text", b"\x80", b"\x01"][pick]
    return CITIES[pick]


def random_rows(rng: random.Random, schema: pa.Schema, ids) -> pa.Table:
    rows = [{f.name: random_value(rng, f.type) for f in schema} | {"id": i} for i in ids]
    return pa.Table.from_pylist(rows, schema)


def spell(value, t: pa.DataType) -> str:
    """Returns a value as docs/views.md says that JSON lines have it."""
    if value is None:
        return "null"
    if pa.types.is_struct(t):
        return "{" + ",".join(f"{quote(f.name)}:{spell(value[f.name], f.type)}" for f in t) + "}"
    if pa.types.is_map(t):
        return "{" + ",".join(f"{quote(str(k))}:{spell(v, t.item_type)}" for k, v in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(spell(v, t.value_type) for v in value) + "]"
    if pa.types.is_float32(t):
        return str(np.float32(value))
    if isinstance(value, decimal.Decimal):
        return f"{value:.{t.scale}f}"
    if isinstance(value, datetime.datetime):
        text = value.replace(tzinfo=None).isoformat(timespec="microseconds").rstrip("0").rstrip(".")
        return quote(text + ("Z" if t.tz else ""))
    if isinstance(value, datetime.date):
        return quote(value.isoformat())
    if isinstance(value, bytes):
        try:
            return quote(value.decode())
        except UnicodeDecodeError:
            return '{"b64":"' + base64.b64encode(value).decode() + '"}'
    return quote(value)


def quote(value) -> str:
    return json.dumps(value, ensure_ascii=False)


def add_case(table: Path, version: int | None, rows: pa.Table) -> None:
    row_type = pa.struct(rows.schema)
    lines = [spell(row, row_type) + "\n" for row in rows.to_pylist()]
    add_lines(table, "" if version is None else f"@version={version}", lines)


def add_lines(table: Path, option: str, lines: list[str]) -> None:
    """Adds a case to the cases.tsv beside the table."""
    expected = table.with_name(f"{table.name}{option}.jsonl")
    if expected.exists():
        return
    expected.write_text("".join(lines))
    with table.with_name("cases.tsv").open("a") as cases:
        print(f"{table.name}/all-parts{option}.jsonl", "any-order", expected.name, sep="\t", file=cases)
