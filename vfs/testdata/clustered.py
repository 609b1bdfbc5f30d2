"""Writes seeded tables whose columns are sorted in stretches, with many writers: clustered.py FOLDER FIRST_SEED COUNT.

Small pages and row groups give statistics that rule much out. The values are those at which statistics go wrong.
`clustered.py FOLDER spark` writes spark4.orc and spark4.parquet.
"""

import decimal
import math
import random
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import fastavro
import polars
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq

ROWS = 1500
Draw = Callable[[], Any]
decimal.getcontext().prec = 50


def kinds(r: random.Random) -> dict[str, tuple[pa.DataType, Draw]]:
    def number(digits: int, scale: int) -> decimal.Decimal:
        return decimal.Decimal(r.randrange(1 - 10**digits, 10**digits) // 10 ** r.randrange(digits)).scaleb(-scale)

    def fraction() -> float:
        return r.choice(
            [r.gauss(0, 1), r.gauss(0, 1e20), r.randint(-9, 9) / 10, r.choice([0.0, -0.0, math.inf, -math.inf])]
        )

    def word() -> str:
        return "".join(r.choices("ab1Z{é北😀\x7f", k=r.randint(0, 5)))

    def moment() -> int:
        return r.choice([0, 1_700_000_000, -3_000_000_000]) * 10**6 + r.randrange(-(10**7), 10**7) // 10 ** r.choice(
            [0, 6]
        )

    return {
        "i8": (pa.int8(), lambda: r.randint(-128, 127)),
        "i64": (pa.int64(), lambda: r.choice([0, 2**53, 2**63 - 500, 500 - 2**63]) + r.randint(-499, 499)),
        "u8": (pa.uint8(), lambda: r.randrange(256)),
        "u32": (pa.uint32(), lambda: r.randrange(2**32)),
        "u64": (pa.uint64(), lambda: r.randrange(2**64)),
        "f32": (pa.float32(), fraction),
        "f64": (pa.float64(), fraction),
        "d9": (pa.decimal128(9, 2), lambda: number(9, 2)),
        "d30": (pa.decimal128(30, 5), lambda: number(30, 5)),
        "word": (pa.string(), word),
        "long": (pa.string(), lambda: r.choice("aé") * 70 + word()),
        "digits": (pa.string(), lambda: r.choice(["{}", "0{}", "{}.0", "-{}", "x{}"]).format(r.randrange(200))),
        "blob": (pa.binary(), lambda: bytes(r.choices(b"\0az\x80\xff", k=r.randint(0, 4)))),
        "flag": (pa.bool_(), lambda: r.random() < 0.5),
        "day": (pa.date32(), lambda: r.choice([0, -150_000, 2_932_800]) + r.randint(-300, 300)),
        "wall": (pa.timestamp("us"), moment),
        "instant": (pa.timestamp("us", "UTC"), moment),
    }


def column(r: random.Random, kind: pa.DataType, draw: Draw) -> pa.Array:
    values = sorted((draw() for _ in range(ROWS)), reverse=r.random() < 0.3)
    for hole in [None, math.nan] if pa.types.is_floating(kind) else [None]:
        for _ in range(r.choice([0, 3, 30])):
            start, length = r.randrange(ROWS) // r.choice([1, 100]) * r.choice([1, 100]), r.choice([1, 1, 1, 120])
            values[start : start + length] = [hole] * len(values[start : start + length])
    cut = r.randrange(ROWS)
    return pa.array(values[cut:] + values[:cut], kind)


def make_table(r: random.Random) -> pa.Table:
    columns = {name: column(r, *kind) for name, kind in kinds(r).items()}
    missing = pa.array([r.random() < 0.1 for _ in range(ROWS)])
    columns["geo"] = pa.StructArray.from_arrays([columns["f64"], columns["word"]], ["lat", "name"], mask=missing)
    columns["tags"] = pa.array([[r.randrange(50) for _ in range(r.randrange(4))] for _ in range(ROWS)])
    return pa.table(columns)


def write_parquet(r: random.Random, table: pa.Table, stem: Path) -> None:
    pq.write_table(
        table,
        f"{stem}-pyarrow.parquet",
        row_group_size=r.choice([100, 700]),
        write_batch_size=r.choice([20, 50]),
        data_page_size=r.choice([1, 500]),
        data_page_version=r.choice(["1.0", "2.0"]),
        use_dictionary=r.random() < 0.5,
        write_page_index=r.random() < 0.8,
        store_decimal_as_integer=r.random() < 0.5,
    )
    frame = polars.DataFrame(table)
    if r.random() < 0.5:
        names = frame["digits"].drop_nulls().unique(maintain_order=True).shuffle(seed=1)
        frame = frame.with_columns(
            polars.col("word").cast(polars.Categorical), polars.col("digits").cast(polars.Enum(names))
        )
    frame.write_parquet(f"{stem}-polars.parquet", row_group_size=r.choice([100, 700]), data_page_size=200)
    # DuckDB makes no row group of under 2,048 rows.
    spread = table.take([i // 3 for i in range(3 * ROWS)])
    duckdb.from_arrow(spread).query("t", f"COPY t TO '{stem}-duckdb.parquet' (ROW_GROUP_SIZE 2048)")


def write_orc(r: random.Random, table: pa.Table, stem: Path) -> None:
    pyarrow.orc.write_table(
        table.drop_columns(["u8", "u32", "u64"]),
        f"{stem}.orc",
        batch_size=r.choice([64, 500]),
        stripe_size=r.choice([30_000, 1 << 26]),
        row_index_stride=r.choice([50, 104]),
        compression=r.choice(["uncompressed", "zlib", "zstd"]),
        dictionary_key_size_threshold=r.choice([0.0, 1.0]),
        file_version=r.choice(["0.11", "0.12"]),
    )


def write_rows(r: random.Random, table: pa.Table, stem: Path) -> None:
    types = {
        "i64": "long",
        "f32": "float",
        "word": "string",
        "blob": "bytes",
        "day": {"type": "int", "logicalType": "date"},
    }
    fields = [{"name": name, "type": ["null", kind]} for name, kind in types.items()]
    fields.append({"name": "suit", "type": {"type": "enum", "name": "suit", "symbols": ["HEARTS", "SPADES"]}})
    rows = table.set_column(table.column_names.index("day"), "day", table["day"].cast(pa.int32())).select(list(types))
    with open(f"{stem}.avro", "wb") as out:
        records = [row | {"suit": r.choice(["HEARTS", "SPADES"])} for row in rows.to_pylist()]
        schema = {"type": "record", "name": "row", "fields": fields}
        fastavro.writer(out, schema, records, codec=r.choice(["null", "deflate"]), sync_interval=500)
    pyarrow.csv.write_csv(table.select(["i64", "f64", "d9", "word", "digits"]), f"{stem}.csv")
    with pa.ipc.new_file(f"{stem}.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=400)
    query = f"COPY (SELECT i64, d9, word, geo, tags, day FROM t) TO '{stem}.json'"
    duckdb.from_arrow(table).query("t", query)


def write_spark(table: pa.Table, folder: Path) -> None:
    """Writes the files that testdata keeps, since they take a JVM."""
    from pyspark.sql import SparkSession

    zone = "-Duser.timezone=America/Los_Angeles"
    spark = SparkSession.builder.master("local[1]").config("spark.driver.extraJavaOptions", zone).getOrCreate()
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    for calendar in ("datetime", "int96"):
        spark.conf.set(f"spark.sql.parquet.{calendar}RebaseModeInWrite", "LEGACY")
    with tempfile.TemporaryDirectory() as work:
        spread = table.drop_columns(["u8", "u32", "u64", "f32", "d30"]).take([i * 5 // 9 for i in range(2700)])
        pq.write_table(spread, f"{work}/in.parquet")
        writer = spark.read.parquet(f"{work}/in.parquet").coalesce(1).write.option("compression", "zstd")
        writer.option("orc.row.index.stride", 1000).option("orc.compress.size", 4096).orc(f"{work}/orc")
        writer.option("parquet.page.row.count.limit", 300).parquet(f"{work}/parquet")
        for extension in ("orc", "parquet"):
            shutil.copy(next(Path(work, extension).glob("part-*")), folder / f"spark4.{extension}")


def main() -> None:
    if sys.argv[2] == "spark":
        write_spark(make_table(random.Random(0)), Path(sys.argv[1]))
        return
    first, count = int(sys.argv[2]), int(sys.argv[3])
    for seed in range(first, first + count):
        r = random.Random(seed)
        table = make_table(r)
        for write in (write_parquet, write_orc, write_rows):
            write(r, table, Path(sys.argv[1], f"seed{seed}"))


if __name__ == "__main__":
    main()
