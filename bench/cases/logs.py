"""Searching YARN's aggregated logs."""

from collections.abc import Iterator
from pathlib import Path

from ..data import APPLICATION, LOG_MEGABYTES
from ..report import race
from ..session import Session
from ..shell import CLUSTER, ROOT, run

WORD = "OutOfMemory"


def yarn(s: Session) -> Iterator[str]:
    """grep in an application's aggregated logs against the reader of `yarn logs`"""
    with s.folder() as classes:
        jars = run(CLUSTER, "classpath").decode().strip()
        run("javac", "-cp", jars, "-d", classes, ROOT / "bench/YarnLogs.java")
        for compression in ("gz", "none"):
            yield from _search(s, compression, f"{jars}:{classes}")


def _search(s: Session, compression: str, classpath: str) -> Iterator[str]:
    root = s.upload(s.data.yarn_logs(compression))
    reader = ["java", "-cp", classpath, "YarnLogs", s.hdfs.url(root), "ada", APPLICATION]

    def hadoop() -> bytes:
        return run("bash", "-o", "pipefail", "-c", f'"$@" | grep {WORD}', "bash", *reader)

    def grep(mount: Path) -> bytes:
        return run("grep", "-r", WORD, mount / root / ".views")

    def option(mount: Path) -> bytes:
        return run("cat", mount / root / f"ada/bucket-logs-tfile/0001/{APPLICATION}/all-parts@grep={WORD}.jsonl")

    found = hadoop().count(b"\n")
    theirs = s.timed(hadoop)
    for name, search in (("`grep -r` in `.views`", grep), ("`@grep`", option)):
        with s.tuskfs() as mount:
            if (ours := search(mount).count(b"\n")) != found:
                raise AssertionError(f"{name} finds {ours} lines, and Hadoop's reader {found}")
        work = f"YARN logs, {s.data.scaled(LOG_MEGABYTES)} MB, compression {compression}, {name}, cold mount"
        yield race(work, s.cold(s.tuskfs, search), "the reader of `yarn logs`, and `grep`", theirs, 5)
