"""Inputs, made by the real writers and kept between runs. A large one repeats a block of varied records."""

import io
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import fastavro
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq

from . import tables
from .report import MIB
from .shell import CLUSTER, ROOT, run

ROWS = 3_000_000
EXAMPLES_PER_MB = 2730
APPLICATION = "application_1706572800000_0001"
LOG_MEGABYTES = 200


@dataclass(frozen=True)
class Data:
    """Counts and sizes are given as at scale 1."""

    folder: Path
    scale: float

    def scaled(self, count: float) -> int:
        return max(1, round(count * self.scale))

    def _cached(self, name: str, write: Callable[[Path], object]) -> Path:
        path = self.folder / f"scale-{self.scale:g}" / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as work:
                write(Path(work, name))
                Path(work, name).rename(path)
        return path

    def random(self) -> Path:
        def write(path: Path) -> None:
            rng = np.random.default_rng(0)
            with path.open("wb") as file:
                file.writelines(rng.bytes(MIB) for _ in range(self.scaled(1024)))

        return self._cached("random.bin", write)

    def small_files(self, count: int) -> Path:
        rng = np.random.default_rng(0)
        return self._folder(f"small-{count}", count, "", lambda _: rng.bytes(int(rng.integers(1000, 20_000))))

    def tfrecord_parts(self, count: int, records: int) -> Path:
        name = f"parts-{count}-of-{records}"
        return self._folder(name, count, ".tfrecord", lambda _: self._tfrecord_block(records).read_bytes())

    def copies(self, file: Path, count: int) -> Path:
        def write(path: Path) -> None:
            path.mkdir()
            for number in range(count):
                (path / f"{number:03}-{file.name}").hardlink_to(file)

        return self._cached(f"copies-{count}-{file.name}", write)

    def partitions(self, megabytes: float) -> Path:
        def write(path: Path) -> None:
            for day in range(10):
                (path / f"dt={day}").mkdir(parents=True)
                (path / f"dt={day}/part-00000.tfrecord").hardlink_to(self.tfrecord(megabytes / 10))

        return self._cached(f"partitions-{megabytes:g}", write)

    def parquet_parts(self) -> Path:
        def write(path: Path) -> None:
            path.mkdir()
            table = tables.mixed(self.scaled(ROWS))
            for number, part in enumerate(table.to_batches(len(table) // 16 + 1)):
                pq.write_table(pa.table(part), path / f"part-{number:05}.snappy.parquet")

        return self._cached("orders", write)

    def lake(self, name: str, write: Callable[[Path, int], None], commits: int) -> Path:
        """A table's metadata names its folder, so it is written in place, and another file says that it is whole."""
        folder = self.folder / f"scale-{self.scale:g}" / name

        def write_and_mark(mark: Path) -> None:
            shutil.rmtree(folder, ignore_errors=True)
            write(folder, self.scaled(commits))
            mark.touch()

        self._cached(name + ".whole", write_and_mark)
        return folder

    def _folder(self, name: str, count: int, suffix: str, contents: Callable[[int], bytes]) -> Path:
        def write(path: Path) -> None:
            path.mkdir()
            for number in range(self.scaled(count)):
                (path / f"part-{number:05}{suffix}").write_bytes(contents(number))

        return self._cached(name, write)

    def _tfrecord_block(self, records: int) -> Path:
        def write(path: Path) -> None:
            import tensorflow as tf

            with tf.io.TFRecordWriter(str(path)) as writer:
                for example in tables.examples(records):
                    writer.write(example)

        return self._cached(f"block-{records}.tfrecord", write)

    def tfrecord(self, megabytes: float) -> Path:
        block = self._tfrecord_block(min(self.scaled(megabytes * EXAMPLES_PER_MB), 5 * EXAMPLES_PER_MB))
        return self._enlarged(block, f"examples-{megabytes:g}.tfrecord", megabytes, header_length=lambda _: 0)

    def texts(self, megabytes: float) -> Path:
        """Examples with a sentence and an embedding. One in 20,000 has the word "needle"."""

        def write(path: Path) -> None:
            import tensorflow as tf

            rng = np.random.default_rng(0)
            with tf.io.TFRecordWriter(str(path)) as writer:
                for number, text in enumerate(tables.sentences(rng, 20_000, 30).to_pylist()):
                    example = tf.train.Example()
                    feature = example.features.feature
                    feature["text"].bytes_list.value.append((text if number else "a needle").encode())
                    feature["embedding"].float_list.value.extend(rng.random(16))
                    feature["label"].int64_list.value.append(number % 10)
                    writer.write(example.SerializeToString())

        block = self._cached("texts-block.tfrecord", write)
        return self._enlarged(block, f"texts-{megabytes:g}.tfrecord", megabytes, header_length=lambda _: 0)

    def images(self, count: int) -> Path:
        def write(path: Path) -> None:
            import tensorflow as tf

            with tf.io.TFRecordWriter(str(path)) as writer:
                for number in range(1, count + 1):
                    example = tf.train.Example()
                    example.features.feature["image/encoded"].bytes_list.value.append(tables.image(number))
                    example.features.feature["label"].int64_list.value.append(number % 1000)
                    writer.write(example.SerializeToString())

        return self._cached(f"images-{count}.tfrecord", write)

    def _enlarged(self, sample: Path, name: str, megabytes: float, header_length: Callable[[bytes], int]) -> Path:
        """Repeats all that follows a file's header."""

        def write(path: Path) -> None:
            contents = sample.read_bytes()
            body = contents[header_length(contents) :]
            with path.open("wb") as file:
                file.write(contents)
                file.writelines([body] * (self.scaled(megabytes * 1e6 / len(body)) - 1))

        return self._cached(name, write)

    def sequence_file(self) -> Path:
        def write(path: Path) -> None:
            lines = path.with_name("lines")
            lines.write_text("\n".join(tables.sentences(np.random.default_rng(0), 200_000, 10).to_pylist()))
            run(CLUSTER, "java", ROOT / "bench/Sequence.java", lines, str(self.scaled(4e6)), path)

        return self._cached("lines.seq", write)

    def yarn_logs(self, compression: str) -> Path:
        """A root of aggregated logs, with one node's TFile of 50 containers."""

        def write(path: Path) -> None:
            rng, logs, containers = np.random.default_rng(0), path.with_name("logs"), 50
            for number in range(1, containers + 1):
                folder = logs / APPLICATION / f"container_1706572800000_0001_01_{number:06}"
                folder.mkdir(parents=True)
                messages = tables.sentences(rng, self.scaled(LOG_MEGABYTES * 8000 / containers), 10).to_pylist()
                lines = [
                    f"24/01/30 09:{i // 600 % 60:02}:{i // 10 % 60:02} INFO executor.Executor: Task {i}: {message}\n"
                    for i, message in enumerate(messages)
                ]
                (folder / "stderr").write_text("".join(lines))
                (folder / "stdout").write_text("java.lang.OutOfMemoryError: Java heap space\n" * (number % 2))
            style, bucket = f"tfile-{compression}", path / "ada/bucket-logs-tfile/0001"
            run(CLUSTER, "java", ROOT / "decoders/yarnlog/testdata/Aggregate.java", logs, path.parent.as_uri(), style)
            bucket.parent.mkdir(parents=True)
            path.with_name(style).rename(bucket)

        return self._cached(f"app-logs-{compression}", write)

    def large_sequence_file(self) -> Path:
        return self._enlarged(self.sequence_file(), "large.seq", 1000, lambda file: file.index(b"\xff" * 4))

    def avro(self, rows: int = ROWS) -> Path:
        def write(path: Path) -> None:
            block = io.BytesIO()
            block_rows = min(self.scaled(rows), 100_000)
            records = tables.mixed(block_rows).to_pylist()
            fastavro.writer(block, tables.MIXED_AVRO, records, codec="snappy", sync_interval=64_000)
            contents = block.getvalue()
            path.write_bytes(contents + contents[_avro_header(contents) :] * (self.scaled(rows) // block_rows - 1))

        return self._cached(f"orders-{rows}.avro", write)

    def large_avro(self) -> Path:
        return self._enlarged(self.avro(100_000), "large.avro", 1000, _avro_header)

    def parquet(
        self,
        name: str = "orders",
        make: Callable[[int], pa.Table] = tables.mixed,
        rows: int = ROWS,
        group_rows: int | None = None,
    ) -> Path:
        def write(path: Path) -> None:
            pq.write_table(make(self.scaled(rows)), path, row_group_size=group_rows)

        return self._cached(f"{name}-{rows}.parquet", write)

    def shaped(self, shape: str, rows: int) -> Path:
        """A Parquet file of one row group."""

        def write(path: Path) -> None:
            pq.write_table(tables.SHAPES[shape][0](self.scaled(rows)), path, row_group_size=self.scaled(rows))

        return self._cached(f"{shape.split()[-1]}-{rows}.parquet", write)

    def csv(self) -> Path:
        return self._cached("orders.csv", lambda path: pl.DataFrame(tables.mixed(self.scaled(ROWS))).write_csv(path))

    def orc(self) -> Path:
        def write(path: Path) -> None:
            pyarrow.orc.write_table(tables.mixed(self.scaled(ROWS)), path, compression="snappy")

        return self._cached("orders.orc", write)

    def large_columnar(self, extension: str) -> Path:
        def write(path: Path) -> None:
            table = tables.mixed(self.scaled(1e6))
            if extension == "orc":
                writer = pyarrow.orc.ORCWriter(path, compression="snappy")
            else:
                writer = pq.ParquetWriter(path, table.schema)
            with writer:
                while not path.exists() or path.stat().st_size < self.scaled(1e9):
                    writer.write(table)

        return self._cached(f"large.{extension}", write)

    def text(self, megabytes: int, extension: str, *compressor: str) -> Path:
        """JSON lines as one compressed stream."""

        def write(path: Path) -> None:
            block = self._cached("orders.jsonl", lambda to: pl.DataFrame(tables.mixed(100_000)).write_ndjson(to))
            plain = self._enlarged(block, f"orders-{megabytes}.jsonl", megabytes, header_length=lambda _: 0)
            run(*compressor, "-c", plain, to=path)
            plain.unlink()

        return self._cached(f"orders-{megabytes}.jsonl.{extension}", write)

    def large_gzip(self) -> Path:
        return self._enlarged(self.text(20, "gz", "gzip"), "large.gz", 1000, header_length=lambda _: 0)


def _avro_header(file: bytes) -> int:
    sync = file[-16:]
    return file.index(sync) + len(sync)
