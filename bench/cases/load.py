"""Many readers at once."""

import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from .. import agree
from ..report import MIB, bound, race
from ..session import Session, seconds
from ..shell import run

SMALL_CACHE = "--cache-memory=64MiB"
PROMISED = 320


def load(s: Session) -> Iterator[str]:
    """200 readers, head beside 100 passes, and memory under load"""
    yield from _in_turn(s)
    yield from _at_once(s)
    yield _beside_passes(s)
    yield from _memory(s)


def _copies(s: Session, file: Path, count: int, view: str) -> list[str]:
    """Returns the views of as many copies of a file in HDFS."""
    folder = s.data.copies(file, count)
    return [f"{s.upload(folder)}/{copy.name}{view}" for copy in sorted(folder.iterdir())]


def _cat_at_once(mount: Path, views: Sequence[str]) -> None:
    readers = [subprocess.Popen(["cat", mount / view], stdout=subprocess.DEVNULL) for view in views]
    agree.equal("the readers' exit codes", {reader.wait() for reader in readers}, {0})


def _in_turn(s: Session) -> Iterator[str]:
    file = s.data.text(20, "zst", "zstd")
    views = _copies(s, file, 200, ".txt")

    def read(mount: Path) -> None:
        with ExitStack() as stack:
            files = [os.open(mount / view, os.O_RDONLY) for view in views]
            for descriptor in files:
                stack.callback(os.close, descriptor)
            while sum(len(os.read(descriptor, MIB // 8)) for descriptor in files):
                pass

    with s.tuskfs() as mount:
        took, work = seconds(lambda: read(mount)), "200 zstd files read in turn"
        yield bound(f"{work}: fetched", s.status(mount, "fetched_bytes") / 200 / file.stat().st_size, 1.5, "x")
    yield race(work, took, "one after another", s.cold(s.tuskfs, lambda mount: _cat(mount, views)))


def _cat(mount: Path, views: Sequence[str]) -> None:
    run("cat", *(mount / view for view in views), to=Path(os.devnull))


def _at_once(s: Session) -> Iterator[str]:
    views = _copies(s, s.data.parquet(rows=100_000), 200, ".jsonl")
    together = s.cold(s.tuskfs, lambda mount: _cat_at_once(mount, views))
    alone = s.cold(s.tuskfs, lambda mount: _cat(mount, views))
    yield race("200 Parquet views read at once", together, "one after another", alone, 0.7)


def _beside_passes(s: Session) -> str:
    sources = _copies(s, s.data.tfrecord(30), 101, "")
    with s.tuskfs() as mount, ExitStack() as stack:
        for number, source in enumerate(sources[1:]):
            command = ["stat", f"{mount / source}.jsonl"] if number % 2 else ["head", f"{mount / source}.csv"]
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            stack.callback(process.kill)
        time.sleep(1)
        took = seconds(lambda: run("head", "-n1000", f"{mount / sources[0]}.jsonl"))
        return bound("`head -n 1000` beside 100 sizing passes and surveys", took * 1000, 1000, " ms")


def _memory(s: Session) -> Iterator[str]:
    loads = {
        "12 `zstd --long` streams": _copies(s, s.data.text(200, "long.zst", "zstd", "--long"), 12, ".txt"),
        "100 Parquet readers": _copies(s, s.data.parquet(rows=100_000), 200, ".jsonl")[:100],
    }
    for name, views in loads.items():
        with s.tuskfs(SMALL_CACHE) as mount:
            _cat_at_once(mount, views)
            yield bound(f"resident memory: {name}, a cache of 64 MiB", s.peak_mib(mount), PROMISED, " MiB")
