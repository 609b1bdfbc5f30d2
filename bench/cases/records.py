"""Records as folders of files."""

import os
import random
import zlib
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .. import agree, tables
from ..report import bound, size
from ..session import Session, seconds
from ..shell import run
from .memory import OVERHEAD


def random_record(s: Session) -> Iterator[str]:
    """a random record of an indexed TFRecord with 100 KB images"""
    count = s.data.scaled(10_000)
    source = s.data.images(count)
    name = s.upload(source)
    numbers = random.Random(0).sample(range(1, count + 1), min(count, 1000))

    def read(mount: Path) -> list[int]:
        return [zlib.crc32((mount / f"{name}.records/{n}/image/encoded.jpg").read_bytes()) for n in numbers]

    with s.folder() as cache:
        run(s.binary, "index", "--cache-dir", cache, s.hdfs.url(name))
        with s.tuskfs(cache=cache) as mount:
            agree.equal("the images", read(mount), [zlib.crc32(tables.image(n)) for n in numbers])
        took = s.cold(lambda: s.tuskfs(cache=cache), read)
    yield bound(
        f"a random 100 KB image of {size(source)} of `.tfrecord`, indexed", took / len(numbers) * 1000, 2, " ms"
    )


def many_records(s: Session) -> Iterator[str]:
    """resident memory while a million records are listed, and a tenth of them read"""
    count = s.data.scaled(1_000_000)
    with s.folder() as local, s.tuskfs("--cache-memory=64MiB") as mount:
        pq.write_table(pa.table({"n": range(1, count + 1)}), local / "numbers.parquet")
        folder = mount / f"{s.upload(local / 'numbers.parquet')}.records"
        names: list[str] = []
        listing = seconds(lambda: names.extend(os.listdir(folder)))
        values = [int((folder / name / "n.json").read_bytes()) for name in names[::10]]
        agree.equal("the records", values, list(range(1, count + 1, 10)))
        work = f"resident memory: {count:,} records listed in {listing:.1f} s and {len(values):,} read"
        yield bound(f"{work}, a cache of 64 MiB", s.peak_mib(mount), 64 + OVERHEAD, " MiB")
