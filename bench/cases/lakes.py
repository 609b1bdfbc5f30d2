"""Tables with 10,000 live files and 1,000 commits."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from .. import agree, lakes
from ..report import race
from ..session import Session
from ..shell import NOWHERE, first_line

COMMITS = 1000


def delta(s: Session) -> Iterator[str]:
    """a Delta Lake table: its first line, and all of it as JSON lines"""
    local = s.data.lake("delta", lakes.write_delta, COMMITS)
    for where, url in (("on a local disk", str(local)), ("in HDFS", s.hdfs.url(s.upload(local)))):
        yield from _race(s, f"Delta Lake {where}", url, "deltalake", lakes.deltalake_first, lakes.deltalake_json)


def iceberg(s: Session) -> Iterator[str]:
    """an Iceberg table: its first line, and all of it as JSON lines"""
    url = str(s.data.lake("iceberg", lakes.write_iceberg, COMMITS))
    yield from _race(s, "Iceberg on a local disk", url, "pyiceberg", lakes.pyiceberg_first, lakes.pyiceberg_json)


def _race(
    s: Session, table: str, url: str, peer: str, first: Callable[[str], object], convert: Callable[[str, Path], None]
) -> Iterator[str]:
    view = url + "/all-parts.jsonl"
    with s.folder() as folder:
        ours, theirs = folder / "ours", folder / "theirs"
        s.cat(view, ours)
        convert(url, theirs)
        for output in (ours, theirs):
            _sort_by_id(output)
        agree.same_records(ours, theirs)
    commits = s.data.scaled(COMMITS)
    work = f"{table}, {commits * lakes.FILES_PER_COMMIT:,} files in {commits:,} commits"
    head = s.timed(lambda: json.loads(first_line(s.binary, "cat", view)))
    yield race(f"{work}: the first line", head, f"{peer}, first batch", s.timed(lambda: first(url)), 1)
    whole = s.timed(lambda: s.cat(view))
    yield race(f"{work}: JSON lines", whole, f"{peer} and polars", s.timed(lambda: convert(url, NOWHERE)), 2)


def _sort_by_id(file: Path) -> None:
    """Each line starts with its id."""
    with file.open("rb") as lines:
        ordered = sorted(lines, key=lambda line: line[: line.index(b",")])
    with file.open("wb") as output:
        output.writelines(ordered)
