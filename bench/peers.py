"""Other ways to turn a file into JSON lines or CSV. Each runs in this process, so its start and imports are free."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import fastavro
import polars as pl
import pyarrow.orc

from .shell import CLUSTER, Argument, run

# A Converter reads its first argument and writes its second.
Converter = Callable[[Path, Path], object]


def polars_json(source: Path, output: Path) -> None:
    pl.scan_parquet(source).sink_ndjson(output)


def polars_csv(source: Path, output: Path) -> None:
    pl.scan_parquet(source).sink_csv(output)


def polars_avro(source: Path, output: Path) -> None:
    pl.read_avro(source).write_ndjson(output)


def polars_orc(source: Path, output: Path) -> None:
    pl.DataFrame(pyarrow.orc.read_table(source)).write_ndjson(output)


def duckdb_json(source: Path, output: Path) -> None:
    _duckdb_copy(source, output, "json")


def duckdb_csv(source: Path, output: Path) -> None:
    _duckdb_copy(source, output, "csv")


def _duckdb_copy(source: Path, output: Path, form: str, reader: str = "read_parquet($source)") -> None:
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        copy = f"COPY (FROM {reader}) TO $output (FORMAT {form}, USE_TMP_FILE false)"
        database.execute(copy, {"source": str(source), "output": str(output)})


def polars_from_csv(source: Path, output: Path) -> None:
    pl.scan_csv(source, infer_schema=False).sink_ndjson(output)


def duckdb_from_csv(source: Path, output: Path) -> None:
    _duckdb_copy(source, output, "json", "read_csv($source, all_varchar = true, header = true)")


def avro_records(source: Path) -> Iterator[Any]:
    with source.open("rb") as file:
        yield from fastavro.reader(file)


def fastavro_json(source: Path, output: Path) -> None:
    _write_json(avro_records(source), output)


def tensorflow_records(source: Path) -> Iterator[dict[str, list[Any]]]:
    import tensorflow as tf

    for batch in tf.data.TFRecordDataset(str(source)).batch(1000).as_numpy_iterator():
        for record in batch:
            features = tf.train.Example.FromString(record).features.feature
            yield {name: list(getattr(value, value.WhichOneof("kind")).value) for name, value in features.items()}


def tensorflow_json(source: Path, output: Path) -> None:
    _write_json(tensorflow_records(source), output)


def _write_json(records: Iterator[Any], output: Path) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, default=str).encode
    with output.open("w", encoding="utf-8") as file:
        file.writelines(encode(record) + "\n" for record in records)


def hadoop_fs(*arguments: Argument, to: Path | None = None) -> bytes:
    return run(CLUSTER, "fs", *arguments, to=to)
