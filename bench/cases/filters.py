"""Choosing records."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import pyarrow.orc
import pyarrow.parquet as pq

from .. import agree
from ..data import ROWS
from ..report import bound, race, size
from ..session import Session
from ..shell import NOWHERE, run


def grep(s: Session) -> Iterator[str]:
    """@grep for a rare word against grep -F over the view"""
    notes = pq.read_table(s.data.parquet(), columns=["note"])["note"][:1000].to_pylist()
    phrase = max(notes, key=len)
    for label, source, word in (
        ("Parquet", s.data.parquet(), phrase),
        ("ORC", s.data.orc(), phrase),
        ("Avro", s.data.avro(), _longest(s, s.data.avro(), "note")),
        ("TFRecord", s.data.texts(300), "needle"),
        ("SequenceFile", s.data.sequence_file(), _longest(s, s.data.sequence_file(), "value")),
    ):
        name = s.upload(source)
        ours, theirs = partial(_cat, f"{name}@grep={word}.jsonl"), partial(_grep, word, f"{name}.jsonl")
        with s.tuskfs() as mount:
            agree.equal("the matches", ours(mount), theirs(mount))
        work = f"`@grep` in {label}, {size(source)}, cold mount"
        yield race(work, s.cold(s.tuskfs, ours), "`grep -F` over the view", s.cold(s.tuskfs, theirs), 3)


def _longest(s: Session, source: Path, column: str) -> str:
    """Returns a value that few records have."""
    return max(run(s.binary, "cat", f"{source}@rows=1-1000@cols={column}.tsv").decode().splitlines(), key=len)


def _cat(view: str, mount: Path) -> bytes:
    return run("cat", mount / view)


def _grep(word: str, view: str, mount: Path) -> bytes:
    return run("grep", "-F", word, mount / view)


def where(s: Session) -> Iterator[str]:
    """a narrow @where on a sorted column: the bytes fetched, and the time against DuckDB on the same mount"""
    first = s.data.scaled(ROWS) * 2 // 5
    last = first + 999
    for label, source in (
        ("Parquet as pyarrow writes it", s.data.parquet()),
        ("Parquet in row groups of 122,880", s.data.parquet("duckdb-groups", group_rows=122_880)),
        ("ORC", s.data.orc()),
    ):
        name = s.upload(source)
        ours = partial(_cat, f"{name}@where=id={first}..{last}.jsonl")
        is_orc = source.suffix == ".orc"
        theirs = partial(_select, name, f"id BETWEEN {first} AND {last}", is_orc)
        with s.tuskfs() as mount, s.folder() as folder:
            (folder / "ours.jsonl").write_bytes(ours(mount))
            fetched = s.settled(mount, "fetched_bytes")
            theirs(mount, folder / "theirs.jsonl")
            agree.same_records(folder / "ours.jsonl", folder / "theirs.jsonl")
        work = f"1,000 rows by `@where` from {label}, {size(source)}"
        yield bound(f"{work}: fetched", 100 * fetched / source.stat().st_size, 10, "%")
        peer = "DuckDB over pyarrow's reader" if is_orc else "DuckDB"
        yield race(f"{work}, cold mount", s.cold(s.tuskfs, ours), peer, s.cold(s.tuskfs, theirs), 1)


def _select(name: str, condition: str, is_orc: bool, mount: Path, output: Path = NOWHERE) -> None:
    with duckdb.connect() as database:
        rows = (
            database.from_arrow(pyarrow.orc.read_table(mount / name))
            if is_orc
            else database.read_parquet(str(mount / name))
        )
        rows.filter(condition).query("kept", f"COPY kept TO '{output}' (FORMAT json, USE_TMP_FILE false)")
