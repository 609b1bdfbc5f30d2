"""Seeded random tables. `write DIR` stores them in each format, and `load DIR` compares their typed views with them."""

import datetime
import decimal
import random
import sys
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
from pyarrow import types

SEEDS = range(4)
EPOCH = datetime.datetime(1970, 1, 1)
AVRO = {
    pa.bool_(): "boolean",
    pa.int32(): "int",
    pa.int64(): "long",
    pa.float32(): "float",
    pa.float64(): "double",
    pa.string(): "string",
    pa.binary(): "bytes",
    pa.date32(): {"type": "int", "logicalType": "date"},
    pa.timestamp("ms", "UTC"): {"type": "long", "logicalType": "timestamp-millis"},
    pa.timestamp("us"): {"type": "long", "logicalType": "local-timestamp-micros"},
    pa.time64("us"): {"type": "long", "logicalType": "time-micros"},
    **{
        pa.decimal128(precision, scale): {
            "type": "bytes",
            "logicalType": "decimal",
            "precision": precision,
            "scale": scale,
        }
        for precision, scale in [(5, 2), (18, 0), (38, 10)]
    },
}
ORC = [t for t in AVRO if not types.is_timestamp(t) and not types.is_time(t)] + [pa.int8(), pa.int16()]
WIDEST = [
    *AVRO,
    pa.int8(),
    pa.int16(),
    pa.uint8(),
    pa.uint16(),
    pa.uint32(),
    pa.uint64(),
    pa.timestamp("ns"),
    pa.time32("ms"),
]
SCALARS = {"avro": list(AVRO), "orc": ORC, "parquet": WIDEST, "arrow": WIDEST}


def random_type(rng, scalars, depth):
    match rng.randrange(6) if depth < 3 else None:
        case 0:
            return pa.list_(random_type(rng, scalars, depth + 1))
        case 1:
            return pa.struct([(f"f{i}", random_type(rng, scalars, depth + 1)) for i in range(rng.randint(1, 3))])
        case 2:
            return pa.map_(pa.string(), random_type(rng, scalars, depth + 1))
    return rng.choice(scalars)


def random_value(rng, t, nulls):
    def some(t):
        return [random_value(rng, t, nulls) for _ in range(rng.choice([0, 1, 1, 4]))]

    if rng.random() < nulls:
        return None
    if types.is_map(t):
        return {f"k{i}": value for i, value in enumerate(some(t.item_type))}
    if types.is_list(t):
        return some(t.value_type)
    if types.is_struct(t):
        return {f.name: random_value(rng, f.type, nulls) for f in t}
    if types.is_boolean(t):
        return rng.random() < 0.5
    if types.is_integer(t):
        low = -(1 << t.bit_width - 1) if types.is_signed_integer(t) else 0
        return low + rng.choice([1, (1 << t.bit_width) - 1, rng.getrandbits(t.bit_width)])
    if types.is_floating(t):
        return rng.choice([rng.randint(-999, 999) / 8, float("inf")])
    if types.is_decimal(t):
        return decimal.Decimal(f"{rng.randrange(1 - 10**t.precision, 10**t.precision)}e-{t.scale}")
    if types.is_string(t):
        return rng.choice(["", "NA", "00003", "北京", "x" * rng.randrange(90)])
    if types.is_binary(t):
        return rng.randbytes(rng.randrange(5))
    moment = EPOCH + datetime.timedelta(milliseconds=rng.randrange(-(10**12), 4 * 10**12))
    if types.is_timestamp(t):
        return moment.replace(tzinfo=datetime.UTC if t.tz else None)
    return moment.date() if types.is_date(t) else moment.time()


def avro_type(t, name):
    if types.is_map(t):
        return ["null", {"type": "map", "values": avro_type(t.item_type, name)}]
    if types.is_list(t):
        return ["null", {"type": "array", "items": avro_type(t.value_type, name)}]
    if types.is_struct(t):
        fields = [{"name": f.name, "type": avro_type(f.type, f"{name}_{f.name}")} for f in t]
        return ["null", {"type": "record", "name": name, "fields": fields}]
    return ["null", AVRO[t]]


def tables():
    for kind, scalars in SCALARS.items():
        for seed in SEEDS:
            rng = random.Random(f"{kind} {seed}")
            columns = [random_type(rng, scalars, 0) for _ in range(8)] + scalars * (seed == 0)
            schema = pa.schema([(f"c{i}", t) for i, t in enumerate(columns)])
            nulls = [0.2, 0, 0.02, 0.6][seed % 4]
            rows = [{f.name: random_value(rng, f.type, nulls) for f in schema} for _ in range(rng.randint(1, 400))]
            yield kind, f"{kind}-{seed}", rows, pa.Table.from_pylist(rows, schema)


def write(folder):
    for kind, name, rows, table in tables():
        (folder / name).mkdir()
        for number, (start, end) in enumerate([(0, len(rows) // 3), (len(rows) // 3, len(rows))]):
            path, part = folder / name / f"part-{number}", pa.Table.from_pylist(rows[start:end], table.schema)
            if kind == "parquet":
                pq.write_table(part, path, row_group_size=100)
            elif kind == "orc":
                pa.orc.write_table(part, path)
            elif kind == "arrow":
                with pa.ipc.new_file(path, part.schema) as writer:
                    writer.write_table(part, max_chunksize=70)
            else:
                with path.open("wb") as file:
                    fastavro.writer(file, avro_type(pa.struct(list(table.schema)), "r")[1], rows[start:end])


def load(folder):
    """Each reader is the first to open some of the views."""
    import duckdb
    import pandas as pd
    import polars as pl

    def by_pyarrow(arrow, parquet, table):
        assert pa.ipc.open_file(pa.memory_map(arrow)).read_all().equals(table), arrow
        assert pq.read_table(parquet).equals(table), parquet

    def by_pandas(arrow, parquet, table):
        want = table.to_pandas(types_mapper=pd.ArrowDtype)
        for read, view in [(pd.read_feather, arrow), (pd.read_parquet, parquet)]:
            assert pa.table(read(view, dtype_backend="pyarrow")).equals(pa.table(want)), view

    def by_polars(arrow, parquet, table):
        for scan, view in [(pl.scan_ipc, arrow), (pl.scan_parquet, parquet)]:
            assert scan(view).collect().equals(pl.from_arrow(table)), view

    def by_duckdb(arrow, parquet, table):
        as_text = "SELECT COLUMNS(*)::TEXT FROM "
        got = duckdb.execute(as_text + "read_parquet(?)", [parquet]).fetchall()
        assert got == duckdb.from_arrow(table).query("want", as_text + "want").fetchall(), parquet

    readers = [by_pyarrow, by_pandas, by_polars, by_duckdb]
    for _, name, _, table in tables():
        readers.append(readers.pop(0))
        for reader in readers:
            reader(f"{folder}/{name}/all-parts@.arrow", f"{folder}/{name}/all-parts@.parquet", table)
        print(name)


{"write": write, "load": load}[sys.argv[1]](Path(sys.argv[2]))
