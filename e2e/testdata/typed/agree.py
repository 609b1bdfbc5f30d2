"""Checks that each NAME.arrow and NAME.parquet has the values of NAME.jsonl, and the types that pyarrow gives NAME."""

import base64
import json
import math
import re
import sys
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
from pyarrow import types

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class Pairs(list):
    """A JSON object, which may repeat a key."""


def parse(text):
    return json.loads(text, parse_float=Decimal, parse_int=Decimal, object_pairs_hook=Pairs)


def as_integers(t):
    """Returns a type of the same layout that Python can hold whatever the year."""
    if types.is_temporal(t):
        return pa.int32() if t.bit_width == 32 else pa.int64()
    if types.is_map(t):
        return pa.map_(as_integers(t.key_type), as_integers(t.item_type))
    if types.is_list(t):
        return pa.list_(as_integers(t.value_type))
    if types.is_struct(t):
        return pa.struct([(f.name, as_integers(f.type)) for f in t])
    return t


def count_units(t, text):
    day, hour, minute, second, zone = re.fullmatch(r"(\S+-\d\d)?T?(?:(\d+):(\d+):([\d.]+))?(Z?)", text).groups()
    days = int(np.datetime64(day.lstrip("+"), "D").astype(np.int64)) if day else 0
    if types.is_date(t):
        return days
    assert bool(zone) == bool(getattr(t, "tz", None)), f"{text} as {t}"
    return ((days * 24 + int(hour)) * 3600 + int(minute) * 60 + Decimal(second)) * PER_SECOND[t.unit]


def same_struct(t, got, want):
    if t.num_fields and t.field(0).name == "member0":
        filled = [f for f in t if got[f.name] is not None]
        return same(filled[0].type, got[filled[0].name], want) if len(filled) == 1 else not filled and want is None
    if not isinstance(want, Pairs):
        return False
    values = {}
    for name, value in want:
        values[name + "_2" if name in values else name] = value
    return values.keys() <= got.keys() and all(same(f.type, got[f.name], values.get(f.name)) for f in t)


def same_text(got, want):
    if isinstance(want, str):
        return got == want
    is_feature = type(want) is list and len(want) == 1
    return is_feature and got == want[0] or parse(got) in ([want, want[0]] if is_feature else [want])


def same(t, got, want):
    if got is None:
        return want is None or want == [] and not types.is_nested(t)
    if types.is_struct(t):
        return same_struct(t, got, want)
    if types.is_map(t):
        keys = [key if types.is_string(t.key_type) or key[0] not in "[{" else parse(key) for key, _ in want if key]
        return (
            len(got) == len(want)
            and all(same(t.item_type, ours[1], theirs[1]) for ours, theirs in zip(got, want))
            and all(
                same(t.key_type, ours, theirs) for ours, theirs in zip([k for k, _ in got if k not in ("", b"")], keys)
            )
        )
    if types.is_list(t):
        return len(got) == len(want) and all(same(t.value_type, *pair) for pair in zip(got, want))
    if types.is_string(t):
        return same_text(got, want)
    if type(want) is list:  # a feature of one value
        return len(want) == 1 and same(t, got, want[0])
    if types.is_binary(t):
        return got == (want.encode() if isinstance(want, str) else base64.b64decode(want[0][1]))
    if types.is_floating(t):
        number = t.to_pandas_dtype()(float(want))
        return got == number and math.copysign(1, got) == math.copysign(1, number) or got != got and want == "NaN"
    if types.is_temporal(t):
        return got == count_units(t, want)
    if types.is_integer(t) or types.is_decimal(t):
        return got == Decimal(want)
    return str(got).lower() == str(want).lower()  # a boolean or a UUID


def check_values(table, lines):
    table.validate(full=True)
    assert table.num_rows == len(lines), f"{table.num_rows} rows, want {len(lines)}"
    row = pa.struct(list(table.schema))
    columns = [[v for c in column.chunks for v in c.view(as_integers(c.type)).to_pylist()] for column in table.columns]
    for number, want in enumerate(lines):
        got = {name: column[number] for name, column in zip(table.column_names, columns)}
        if table.column_names == ["value"] and not (isinstance(want, Pairs) and [k for k, _ in want] == ["value"]):
            want = Pairs([("value", want)])
        assert same_struct(row, got, Pairs() if want is None and "member0" not in got else want), (
            f"row {number}: {got!r:.600}, want {want!r:.600}, as {row}"
        )


def is_packed_variant(t):
    return types.is_struct(t) and {"metadata", "value"} <= set(t.names)


def same_type(ours, theirs):
    """Allows the differences that docs/formats.md lists."""
    if isinstance(theirs, pa.BaseExtensionType) and theirs != pa.uuid():
        return theirs.extension_name.endswith("variant") or same_type(ours, theirs.storage_type)
    if is_packed_variant(theirs) and not is_packed_variant(ours):
        return True
    if types.is_dictionary(theirs):
        return same_type(ours, theirs.value_type)
    if types.is_union(theirs) or types.is_struct(theirs) and theirs.num_fields and types.is_struct(ours):
        pairs = zip(ours, theirs, strict=True)
        return all(same_type(a.type, b.type) for a, b in pairs)
    if types.is_map(theirs) and types.is_map(ours):
        return same_type(ours.key_type, theirs.key_type) and same_type(ours.item_type, theirs.item_type)
    if types.is_nested(theirs) and hasattr(theirs, "value_type") and types.is_list(ours):
        return same_type(ours.value_type, theirs.value_type)
    if types.is_timestamp(theirs) and types.is_timestamp(ours):
        # pyarrow gives INT96 no zone, and nanoseconds even where they overflow.
        unitless = theirs.unit == "ns" and ours.unit in ("us", "ns")
        return (unitless or ours.unit == theirs.unit) and (bool(ours.tz) == bool(theirs.tz) or unitless and ours.tz)
    if types.is_decimal(theirs) and types.is_decimal(ours):
        # Hive 0.11 declared no precision: ORC's Java reader takes (38, 10), and pyarrow (38, 6).
        pair = (ours.precision, ours.scale), (theirs.precision, theirs.scale)
        return pair[0] == pair[1] or pair == ((38, 10), (38, 6))
    if types.is_fixed_size_binary(theirs) or types.is_large_binary(theirs):
        return types.is_binary(ours)
    if types.is_string(theirs) or types.is_large_string(theirs):
        return types.is_string(ours) or types.is_binary(ours)
    return ours == {pa.float16(): pa.float32()}.get(theirs, theirs)


# Files whose types pyarrow gets wrong: nanoseconds that overflow an int64, and Spark's TIMESTAMP_NTZ as an integer.
MISREAD = re.compile(r"java-zone-|timestamp-ntz")


def stored_schema(name):
    if MISREAD.search(name):
        return None
    try:
        with open(name, "rb") as file:
            magic = file.read(4)
        return (
            pq.read_schema(name) if magic == b"PAR1" else pa.orc.ORCFile(name).schema if magic[:3] == b"ORC" else None
        )
    except (OSError, pa.ArrowException):  # a folder, or a file that pyarrow cannot read
        return None


def check(name):
    with open(name + ".jsonl", "rb") as file:
        lines = [parse(line) for line in file]
    stored = stored_schema(name)
    for table in pa.ipc.open_file(name + ".arrow").read_all(), pq.ParquetFile(name + ".parquet").read():
        check_values(table, lines)
        for ours, theirs in zip(table.schema, stored or []):
            if not same_type(ours.type, theirs.type):
                print(f"type\t{name}\t{ours.name}\t{ours.type}\t{theirs.type}")


for name in sys.argv[1:]:
    try:
        check(name)
    except Exception as error:
        print(f"value\t{name}\t{error!r:.1800}")
