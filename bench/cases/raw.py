"""Reading real files."""

import os
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import agree
from ..hdfs import delayed, secure_cluster
from ..peers import hadoop_fs
from ..report import race, size
from ..session import Mounter, Session, seconds_on_warm_memory
from ..shell import NOWHERE, run


def large(s: Session) -> Iterator[str]:
    """cat and cp of 1 GiB, cold and again"""
    local = s.data.random()
    name, copy = s.upload(local), s.scratch / "copy"
    mount2 = partial(s.rclone, "mount2")
    mounters: list[Mounter] = [s.tuskfs, s.rclone, mount2]
    for mounter in mounters:
        with mounter() as mount:
            run("cp", mount / name, copy)
            agree.same_bytes(copy, local)
    hadoop_fs("-cat", s.hdfs.url(name), to=copy)
    agree.same_bytes(copy, local)

    def cat(folder: Path) -> float:
        return seconds_on_warm_memory(lambda: run("cat", folder / name, to=NOWHERE))

    def cp(folder: Path) -> float:
        copy.unlink()
        return seconds_on_warm_memory(lambda: run("cp", "--reflink=never", folder / name, copy))

    for tool in (cat, cp):
        work = f"`{tool.__name__}` of {size(local)}"
        cold = s.on_new_mounts(s.tuskfs, tool)
        yield race(f"{work}, cold", cold, "rclone mount", s.on_new_mounts(s.rclone, tool), 2)
        yield race(f"{work}, cold", cold, "rclone mount2", s.on_new_mounts(mount2, tool))
        if tool is cat:
            hadoop = s.timed(lambda: hadoop_fs("-cat", s.hdfs.url(name), to=NOWHERE))
            yield race(f"{work}, cold", cold, "`hadoop fs -cat`", hadoop)
        again = s.on_new_mounts(s.tuskfs, partial(_second_time, tool))
        yield race(f"{work}, again", again, "a local file", s.median(partial(tool, local.parent)), 0.5)
    copy.unlink()


def _second_time(tool: Callable[[Path], float], mount: Path) -> float:
    tool(mount)
    return tool(mount)


def random_reads(s: Session) -> Iterator[str]:
    """random 4 KiB reads, cold"""
    local = s.data.random()
    name = s.upload(local)
    offsets = [4096 * page for page in random.Random(0).choices(range(local.stat().st_size // 4096), k=300)]

    def read(folder: Path) -> list[bytes]:
        with (folder / name).open("rb", buffering=0) as file:
            return [os.pread(file.fileno(), 4096, offset) for offset in offsets]

    ours, theirs = _checked_and_timed(s, read, read(local.parent))
    yield race("a random 4 KiB read, cold", ours / len(offsets), "rclone mount", theirs / len(offsets), 3)


def small(s: Session) -> Iterator[str]:
    """cat and ls -l of 2,000 small files"""
    local = s.data.small_files(2000)
    name, count = s.upload(local), len(os.listdir(local))

    def cat(folder: Path) -> bytes:
        return run("sh", "-c", 'cat "$0"/*', folder / name)

    def ls(folder: Path) -> list[tuple[bytes, bytes]]:
        lines = run("ls", "-l", folder / name).splitlines()[1:]
        return [(fields[4], fields[-1]) for fields in map(bytes.split, lines)]

    for tool, label in ((cat, "cat"), (ls, "ls -l")):
        ours, theirs = _checked_and_timed(s, tool, tool(local.parent))
        yield race(f"`{label}` of {count:,} small files, cold", ours, "rclone mount", theirs, 2)


def secure(s: Session) -> Iterator[str]:
    """small, on a cluster with Kerberos and block tokens"""
    local = s.data.small_files(2000)
    with s.folder() as folder, secure_cluster(folder) as hdfs:
        hadoop_fs("-put", "-t", "8", local, "/")
        for row in small(replace(s, hdfs=hdfs, uploaded={local})):
            yield row.replace("| ", "| Kerberos: ", 1)


def _checked_and_timed(s: Session, work: Callable[[Path], object], expected: object) -> tuple[float, float]:
    mounters: list[Mounter] = [s.tuskfs, s.rclone]
    for mounter in mounters:
        with mounter() as mount:
            agree.equal(work.__name__, work(mount), expected)
    return s.cold(s.tuskfs, work), s.cold(s.rclone, work)


def latency(s: Session) -> Iterator[str]:
    """large, random and small with 1 ms of added round trip"""
    with s.folder() as folder, delayed(s.hdfs, folder) as hdfs:
        for case in (large, random_reads, small):
            for row in case(replace(s, hdfs=hdfs)):
                yield row.replace("| ", "| 1 ms away: ", 1)
