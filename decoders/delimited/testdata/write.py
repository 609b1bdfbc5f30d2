"""Writes seeded random datasets with real writers.

Usage: write.py FOLDER SEED COUNT. Each FOLDER/N has its parts, and FOLDER/N.json tells how they were written
and which rows the writer was given.
"""

import csv
import json
import random
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
from pyspark.sql import SparkSession

Row = list[str | None]
AWKWARD = [",", ";", "\t", "|", '"', '""', "\\", "\\\\", '\\"', "\n", "\r\n", " ", "'", "北", "#", "\\N"]


@dataclass
class Dataset:
    writer: str
    separator: str
    header: bool
    names: list[str]
    parts: list[list[Row]]


def text(rng: random.Random, awkward: list[str]) -> str:
    """Returns a value with no space at either end, which Spark would trim."""
    pieces = [rng.choice(awkward) if awkward and rng.random() < 0.4 else rng.choice("abcxyz") for _ in range(6)]
    return "".join(pieces[: rng.randint(1, 6)]).strip() or "w"


def invent(rng: random.Random, writer: str) -> Dataset:
    kinds = [rng.choice(["int", "float", "date", "text", "text"]) for _ in range(rng.randint(1, 5))]
    awkward = rng.sample(AWKWARD, rng.randint(0, 5))

    def value(kind: str, is_plain: bool) -> str | None:
        if len(kinds) > 1 and rng.random() < 0.1:
            return None
        return {
            "int": str(rng.randint(-9, 99999)),
            "float": repr(rng.random()),
            "date": f"2024-01-{rng.randint(10, 31)}",
            "text": text(rng, [] if is_plain else awkward),
        }[kind]

    def part() -> list[Row]:
        plain = rng.choice([0, 0, 0, 300])  # so that the awkward values come after the sample
        return [[value(kind, i < plain) for kind in kinds] for i in range(plain + rng.choice([1, 2, 5, 40]))]

    separator = rng.choice(",,,;\t|") if len(kinds) > 1 else ","  # one column shows no other
    names = [f"{kind}{i}" for i, kind in enumerate(kinds)]
    return Dataset(writer, separator, rng.random() < 0.7, names, [part() for _ in range(rng.choice([1, 1, 2, 6]))])


def table(d: Dataset, rows: list[Row]) -> pa.Table:
    return pa.table({name: pa.array([row[i] for row in rows], pa.string()) for i, name in enumerate(d.names)})


def with_csv(d: Dataset, rows: list[Row], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=d.separator).writerows([d.names, *rows] if d.header else rows)


def with_pandas(d: Dataset, rows: list[Row], path: Path) -> None:
    pd.DataFrame(rows, columns=d.names).to_csv(path, sep=d.separator, header=d.header, index=False)


def with_polars(d: Dataset, rows: list[Row], path: Path) -> None:
    pl.DataFrame(table(d, rows)).write_csv(path, separator=d.separator, include_header=d.header)


def with_arrow(d: Dataset, rows: list[Row], path: Path) -> None:
    pyarrow.csv.write_csv(table(d, rows), path, pyarrow.csv.WriteOptions(include_header=d.header, delimiter=d.separator))


def with_duckdb(d: Dataset, rows: list[Row], path: Path) -> None:
    duckdb.from_arrow(table(d, rows)).write_csv(str(path), sep=d.separator, header=d.header)


@cache
def spark() -> Any:
    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    return SparkSession.builder.master("local[1]").config(map=dict(settings)).getOrCreate()


def with_spark(d: Dataset, rows: list[Row], path: Path) -> None:
    scratch = path.parent.parent / "spark"
    frame = spark().createDataFrame(table(d, rows)).coalesce(1)
    frame.write.csv(str(scratch), mode="overwrite", sep=d.separator, header=d.header)
    next(scratch.glob("part-*")).rename(path)


WRITERS: dict[str, Callable[[Dataset, list[Row], Path], None]] = {
    "csv": with_csv,
    "pandas": with_pandas,
    "polars": with_polars,
    "arrow": with_arrow,
    "duckdb": with_duckdb,
    "spark": with_spark,
}


def main(folder: Path, seed: int, count: int) -> None:
    rng = random.Random(seed)
    for n in range(count):
        writer = "spark" if n % 16 == 0 else rng.choice(list(WRITERS)[:-1])
        dataset = invent(rng, writer)
        (folder / str(n)).mkdir()
        for i, rows in enumerate(dataset.parts):
            WRITERS[writer](dataset, rows, folder / str(n) / str(i))
        (folder / f"{n}.json").write_text(json.dumps(asdict(dataset)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
