"""Seeded tables and records to write in each format."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CITIES = ["北京", "São Paulo", "Zürich", "New York", "Lagos", "Москва", "Delhi", "Sydney", "Cairo", "Lima"]


def sentences(rng: np.random.Generator, rows: int, words: int) -> pa.Array:
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    vocabulary = pa.array("".join(rng.choice(letters, rng.integers(2, 10))) for _ in range(5000))
    chosen = vocabulary.take(rng.zipf(1.2, rows * words) % len(vocabulary))
    return pc.binary_join(lists(chosen, words), " ")


def lists(values: Any, length: int) -> pa.Array:
    return pa.ListArray.from_arrays(np.arange(0, len(values) + 1, length, dtype=np.int32), values)


def mixed(rows: int) -> pa.Table:
    """Ten columns, like a table of orders."""
    rng = np.random.default_rng(1)
    return pa.table(
        {
            "id": np.arange(rows),
            "customer": rng.integers(0, 1 << 40, rows),
            "quantity": pa.array(rng.integers(1, 100, rows, dtype=np.int32), mask=rng.random(rows) < 0.1),
            "price": rng.integers(1, 100_000, rows) / 100,
            "score": rng.random(rows),
            "paid": rng.random(rows) < 0.7,
            "city": pa.array(CITIES).take(rng.integers(0, len(CITIES), rows)),
            "note": sentences(rng, rows, 4),
            "day": pa.array(rng.integers(18_000, 20_000, rows, dtype=np.int32), pa.date32()),
            "at": pa.array(rng.integers(1_600_000_000_000, 1_700_000_000_000, rows) * 1000, pa.timestamp("us")),
        }
    )


MIXED_AVRO = {
    "type": "record",
    "name": "Order",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "customer", "type": "long"},
        {"name": "quantity", "type": ["null", "int"]},
        {"name": "price", "type": "double"},
        {"name": "score", "type": "double"},
        {"name": "paid", "type": "boolean"},
        {"name": "city", "type": "string"},
        {"name": "note", "type": "string"},
        {"name": "day", "type": {"type": "int", "logicalType": "date"}},
        {"name": "at", "type": {"type": "long", "logicalType": "local-timestamp-micros"}},
    ],
}


def numbers(rows: int, columns: int) -> pa.Table:
    rng = np.random.default_rng(2)
    return pa.table({f"c{i}": rng.random(rows) if i % 2 else rng.integers(0, 1 << 50, rows) for i in range(columns)})


def long_strings(rows: int) -> pa.Table:
    return pa.table({"text": sentences(np.random.default_rng(3), rows, 10_000)})


def documents(rows: int) -> pa.Table:
    """Texts of some 7 kB, with a line end or a quote every few words."""
    text = sentences(np.random.default_rng(7), rows, 1000)
    return pa.table({"text": pc.replace_substring(pc.replace_substring(text, "e ", "\n"), "t ", '" ')})


def images(rows: int) -> pa.Table:
    rng = np.random.default_rng(4)
    return pa.table({"label": rng.integers(0, 1000, rows), "image": [rng.bytes(150_000) for _ in range(rows)]})


def nested(rows: int) -> pa.Table:
    """Twenty levels of structs and lists."""
    values = pa.array(np.random.default_rng(5).integers(0, 1000, rows * 8))
    for level in range(10):
        values = lists(pa.StructArray.from_arrays([values], [f"level{level}"]), 2 if level < 3 else 1)
    return pa.table({"tree": values})


# Inputs unlike the one that the targets name, each with a number of rows that takes a moment to decode.
SHAPES: dict[str, tuple[Callable[[int], pa.Table], int]] = {
    "1,000 columns": (lambda rows: numbers(rows, 1000), 1000),
    "long strings": (long_strings, 200),
    "images": (images, 100),
    "deep nesting": (nested, 20_000),
    "one row group": (mixed, 300_000),
}


def examples(count: int) -> Iterator[bytes]:
    """Serialized Examples in the style of libsvm, of about 40 ints and 40 floats."""
    import tensorflow as tf

    rng = np.random.default_rng(6)
    for length in rng.integers(30, 51, count):
        example = tf.train.Example()
        feature = example.features.feature
        feature["feature_index"].int64_list.value.extend(np.sort(rng.integers(0, 1_000_000, length)))
        feature["feature_value"].float_list.value.extend(rng.random(length))
        feature["label"].int64_list.value.append(rng.integers(2))
        yield example.SerializeToString()


def image(number: int) -> bytes:
    """Returns about 100 KB that start as a JPEG does, and compress as badly."""
    rng = np.random.default_rng(number)
    return b"\xff\xd8\xff\xe0" + rng.bytes(int(rng.integers(80_000, 120_000)))
