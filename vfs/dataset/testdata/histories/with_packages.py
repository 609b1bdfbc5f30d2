"""Has deltalake and pyiceberg take tables through random histories, and notes what they read at each version.

usage: with_packages.py FOLDER SEED...
"""

import random
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.types import DoubleType, LongType, StringType
from rows import add_case, random_rows

SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "city": pa.string(),
        "n": pa.int32(),
        "ratio": pa.float32(),
        "amount": pa.decimal128(7, 2),
        "day": pa.date32(),
        "at": pa.timestamp("us", "UTC"),
        "wall": pa.timestamp("us"),
        "flag": pa.bool_(),
        "geo": pa.struct({"lat": pa.float32(), "tag": pa.string()}),
        "tags": pa.list_(pa.int32()),
    }
)
PARTITIONS = [["city"], ["at", "flag"], [], ["day", "n"], ["wall"]]


def delta(folder: Path, seed: int) -> None:
    rng, schema = random.Random(seed), SCHEMA

    def rows(first: int) -> pa.Table:
        return random_rows(rng, schema, range(first, first + 12))

    def add_column(step: int) -> None:
        nonlocal schema
        schema = schema.append(pa.field(f"c{step}", pa.string()))
        write_deltalake(table, rows(step * 10), mode="append", schema_mode="merge")

    def merge(step: int) -> None:
        merger = table.merge(rows(step * 10 - 5), "t.id = s.id", source_alias="s", target_alias="t")
        merger.when_matched_update_all().when_not_matched_insert_all().execute()

    write_deltalake(folder, rows(0), partition_by=PARTITIONS[seed % 5] or None)
    table = DeltaTable(folder)
    steps = [
        add_column,
        merge,
        lambda step: write_deltalake(table, rows(step * 10), mode="append"),
        lambda _: table.delete(f"id % 5 = {rng.randrange(5)}"),
        lambda _: table.update({"city": "'Kyiv'"}, predicate=f"id % 4 = {rng.randrange(4)}"),
        lambda _: table.optimize.compact(),
        lambda _: table.create_checkpoint(),
    ] * 2
    for number, step in enumerate(rng.sample(steps, len(steps)), 1):
        step(number)
        add_case(folder, table.version(), table.to_pyarrow_table())
    add_case(folder, None, table.to_pyarrow_table())


def iceberg(folder: Path, seed: int) -> None:
    rng = random.Random(seed)
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=folder.parent.as_uri())
    catalog.create_namespace("test")
    table = catalog.create_table("test.t", SCHEMA, folder.as_uri(), properties={"format-version": str(1 + seed % 2)})

    def rows(step: int) -> pa.Table:
        return random_rows(rng, table.schema().as_arrow(), range(step * 10, step * 10 + 12))

    # A file that was written for no table has no field ids, so the table gets a name mapping.
    pq.write_table(random_rows(rng, SCHEMA, range(10)), folder / "imported.parquet")
    table.add_files([(folder / "imported.parquet").as_uri()])
    for column in PARTITIONS[seed % 5]:
        table.update_spec().add_identity(column).commit()
    steps = [
        *[lambda step: table.append(rows(step))] * 3,
        lambda step: table.delete(f"id > {step * 5} and id < {step * 5 + 8}"),
        lambda step: table.overwrite(rows(step), f"id > {step * 8}"),
        lambda _: table.update_schema().rename_column("amount", "price").rename_column("geo.tag", "label").commit(),
        lambda _: table.update_schema().update_column("ratio", DoubleType()).update_column("n", LongType()).commit(),
        lambda _: table.update_schema().add_column("note", StringType()).move_first("note").commit(),
    ]
    for number, step in enumerate(rng.sample(steps, len(steps)), 1):
        step(number)
        add_case(folder, int(Path(table.metadata_location).name.split("-")[0]), table.scan().to_arrow())


if __name__ == "__main__":
    for seed in sys.argv[2:]:
        delta(Path(sys.argv[1], f"deltalake-{seed}"), int(seed))
        iceberg(Path(sys.argv[1], f"pyiceberg-{seed}"), int(seed))
