"""Delta Lake and Iceberg tables with a long history, written and read by their Python packages."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

from . import tables

FILES_PER_COMMIT = 10
ROWS_PER_FILE = 300


def _commits(count: int) -> Iterator[pa.Table]:
    size = FILES_PER_COMMIT * ROWS_PER_FILE
    rows = tables.mixed(count * size)
    rows = rows.append_column("shard", pa.array(np.arange(len(rows)) % FILES_PER_COMMIT))
    return (rows.slice(start, size) for start in range(0, len(rows), size))


def write_delta(folder: Path, commits: int) -> None:
    for rows in _commits(commits):
        write_deltalake(folder, rows, mode="append", partition_by=["shard"])


def write_iceberg(folder: Path, commits: int) -> None:
    catalog = SqlCatalog("bench", uri="sqlite:///:memory:", warehouse=folder.parent.as_uri())
    catalog.create_namespace("bench")
    # As Spark does by default, a commit merges the manifests once there are a hundred.
    properties = {"commit.manifest-merge.enabled": "true"}
    table = catalog.create_table("bench.t", next(_commits(1)).schema, folder.as_uri(), properties=properties)
    table.update_spec().add_identity("shard").commit()
    for rows in _commits(commits):
        table.append(rows)
    (folder / "metadata/version-hint.text").write_text(Path(table.metadata_location).name)


def _iceberg(folder: str) -> StaticTable:
    metadata = Path(folder, "metadata")
    return StaticTable.from_metadata(str(metadata / (metadata / "version-hint.text").read_text()))


def deltalake_first(url: str) -> object:
    return next(DeltaTable(url).to_pyarrow_dataset().to_batches())


def pyiceberg_first(folder: str) -> object:
    return _iceberg(folder).scan().to_arrow_batch_reader().read_next_batch()


def deltalake_json(url: str, output: Path) -> None:
    if "://" in url:  # polars itself cannot read HDFS
        pl.DataFrame(DeltaTable(url).to_pyarrow_table()).write_ndjson(output)
    else:
        pl.scan_delta(url).sink_ndjson(output)


def pyiceberg_json(folder: str, output: Path) -> None:
    pl.scan_iceberg(_iceberg(folder)).sink_ndjson(output)
