"""Loading records into a typed table."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.orc

from .. import agree
from ..report import race, size
from ..session import Session

Loader = Callable[[Path], Any]


def _arrow_in_memory(source: Path) -> pa.Table:
    """A mapped table would leave its bytes unread."""
    return pa.ipc.open_file(pa.OSFile(f"{source}.arrow")).read_all()


def _parse_examples(source: Path) -> list[Any]:
    import tensorflow as tf

    features = {
        "feature_index": tf.io.RaggedFeature(tf.int64),
        "feature_value": tf.io.RaggedFeature(tf.float32),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }
    batches = tf.data.TFRecordDataset(str(source), buffer_size=1 << 20).batch(4096)
    parsed = batches.map(lambda batch: tf.io.parse_example(batch, features), num_parallel_calls=tf.data.AUTOTUNE)
    return list(parsed.prefetch(tf.data.AUTOTUNE))


def _same_examples(table: pa.Table, batches: list[Any]) -> bool:
    ours = [pc.sum(table["label"]).as_py(), pc.sum(pc.list_flatten(table["feature_index"])).as_py()]
    theirs = [sum(int(b["label"].numpy().sum()) for b in batches)]
    return ours == [*theirs, sum(int(b["feature_index"].flat_values.numpy().sum()) for b in batches)]


def _race(
    s: Session, work: str, source: Path, ours: Loader, peer: str, theirs: Loader, same: Callable[..., bool], target: int
) -> str:
    name = s.upload(source)
    with s.tuskfs() as mount:
        agree.equal("the table", same(ours(mount / name), theirs(mount / name)), True)
    times = s.cold(s.tuskfs, lambda mount: ours(mount / name)), s.cold(s.tuskfs, lambda mount: theirs(mount / name))
    return race(f"{work}, {size(source)}, through `.arrow`, cold", times[0], f"{peer} on the mount", times[1], target)


def tfrecord(s: Session) -> Iterator[str]:
    """TFRecord into a pyarrow table against tf.data with batched parse_example"""
    source = s.data.tfrecord(256)
    yield _race(s, "TFRecord into pyarrow", source, _arrow_in_memory, "`tf.data`", _parse_examples, _same_examples, 2)


def avro(s: Session) -> Iterator[str]:
    """3 M rows of Avro into polars against polars.read_avro"""

    def load(source: Path) -> pl.DataFrame:
        return pl.read_ipc(Path(f"{source}.arrow").read_bytes())  # A mapping would keep the mount busy.

    yield _race(s, "Avro into polars", s.data.avro(), load, "`polars.read_avro`", pl.read_avro, pl.DataFrame.equals, 2)


def orc(s: Session) -> Iterator[str]:
    """3 M rows of ORC into a pyarrow table against pyarrow.orc"""
    theirs = pyarrow.orc.read_table
    yield _race(s, "ORC into pyarrow", s.data.orc(), _arrow_in_memory, "`pyarrow.orc`", theirs, pa.Table.equals, 1)
