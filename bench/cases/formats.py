"""Decoding whole files."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .. import agree, peers, tables
from ..data import ROWS
from ..peers import Converter
from ..report import race, size
from ..session import Session
from ..shell import NOWHERE, run

Comparison = Callable[[Path, Path], None]


def through_mount(s: Session, source: Path, view: str) -> float:
    name = s.upload(source) + view
    return s.cold(s.tuskfs, lambda mount: run("cat", mount / name, to=NOWHERE))


def check(s: Session, source: Path, view: str, rivals: list[Converter], compare: Comparison) -> None:
    """Checks that a mount, `tuskfs cat` and each rival give the same."""
    with s.folder() as folder:
        ours, theirs = folder / (source.name + view), folder / "peer"
        s.cat(f"{source}{view}", to=ours)
        with s.tuskfs() as mount:
            run("cat", mount / (s.upload(source) + view), to=theirs)
        agree.same_bytes(ours, theirs)
        for convert in rivals:
            convert(source, theirs)
            compare(ours, theirs)


def against_fastest(
    s: Session,
    label: str,
    source: Path,
    view: str,
    rivals: dict[str, Converter],
    target: float,
    compare: Comparison = agree.same_records,
) -> Iterator[str]:
    """The rivals read a local file, so the target is for `tuskfs cat` on the same file."""
    check(s, source, view, list(rivals.values()), compare)
    theirs, peer = min((s.timed(partial(convert, source, NOWHERE)), name) for name, convert in rivals.items())
    work = f"{label}, {size(source)}, as `{view}`"
    yield race(f"{work}, local, `tuskfs cat`", s.timed(lambda: s.cat(f"{source}{view}")), peer, theirs, target)
    yield race(f"{work}, cold mount", through_mount(s, source, view), f"{peer} on a local copy", theirs)


def extrapolated(s: Session, convert: Converter, sample: Path, source: Path, view: str) -> tuple[str, float]:
    """Times a slow peer on a sample, and returns a note that says so and its time for the whole source."""
    check(s, sample, view, [convert], agree.same_records)
    whole = s.timed(lambda: convert(sample, NOWHERE)) * source.stat().st_size / sample.stat().st_size
    return f"scaled up from {size(sample)}", whole


def tfrecord(s: Session) -> Iterator[str]:
    """a whole TFRecord view against TensorFlow"""
    source = s.data.tfrecord(600)
    note, theirs = extrapolated(s, peers.tensorflow_json, s.data.tfrecord(20), source, ".jsonl")
    work, peer = f"TFRecord, {size(source)}, as `.jsonl`", f"TensorFlow, {note}"
    yield race(f"{work}, cold mount", through_mount(s, source, ".jsonl"), peer, theirs, 25)
    yield race(f"{work}, local, `tuskfs cat`", s.timed(lambda: s.cat(f"{source}.jsonl")), peer, theirs)


def sequence_file(s: Session) -> Iterator[str]:
    """4 M records in block snappy against hadoop fs -text"""
    source = s.data.sequence_file()

    def text(source: Path, output: Path) -> None:
        peers.hadoop_fs("-text", s.hdfs.url(s.upload(source)), to=output)

    check(s, source, ".txt", [text], agree.same_bytes)
    theirs = s.timed(lambda: text(source, NOWHERE))
    for view in (".txt", ".jsonl"):
        work = f"SequenceFile, {size(source)}, as `{view}`, cold mount"
        yield race(work, through_mount(s, source, view), "`hadoop fs -text`", theirs, 8)


def parquet(s: Session) -> Iterator[str]:
    """3 M rows to JSON lines against polars and DuckDB"""
    source = s.data.parquet()
    check(s, source, ".jsonl", [peers.polars_json, peers.duckdb_json], agree.same_records)
    work = f"Parquet, {s.data.scaled(ROWS):,} rows, as `.jsonl`"
    polars = s.timed(lambda: peers.polars_json(source, NOWHERE))
    yield race(f"{work}, local, `tuskfs cat`", s.timed(lambda: s.cat(f"{source}.jsonl")), "polars", polars, 2)
    duckdb = s.timed(lambda: peers.duckdb_json(source, NOWHERE))
    yield race(f"{work}, cold mount", through_mount(s, source, ".jsonl"), "DuckDB on a local copy", duckdb, 1.5)


def other_parquet(s: Session) -> Iterator[str]:
    """documents, a wide table and small row groups to JSON lines against polars"""
    sources = {
        "documents": s.data.parquet("documents", tables.documents, 60_000, group_rows=1000),
        "1,000 columns": s.data.parquet("wide", partial(tables.numbers, columns=1000), 40_000, group_rows=10_000),
        "row groups of 500": s.data.parquet("small-groups", group_rows=500),
    }
    for shape, source in sources.items():
        yield from against_fastest(s, f"Parquet of {shape}", source, ".jsonl", {"polars": peers.polars_json}, 2)


def avro(s: Session) -> Iterator[str]:
    """3 M rows to JSON lines against polars and fastavro"""
    source = s.data.avro()
    yield from against_fastest(s, "Avro", source, ".jsonl", {"polars": peers.polars_avro}, 2)
    note, theirs = extrapolated(s, peers.fastavro_json, s.data.avro(100_000), source, ".jsonl")
    work = f"Avro, {size(source)}, as `.jsonl`, local, `tuskfs cat`"
    yield race(work, s.timed(lambda: s.cat(f"{source}.jsonl")), f"fastavro, {note}", theirs)


def orc(s: Session) -> Iterator[str]:
    """3 M rows to JSON lines against pyarrow and polars"""
    yield from against_fastest(s, "ORC", s.data.orc(), ".jsonl", {"pyarrow and polars": peers.polars_orc}, 2)


def csv(s: Session) -> Iterator[str]:
    """3 M rows of Parquet to CSV against the faster of polars and DuckDB"""
    rivals: dict[str, Converter] = {"polars": peers.polars_csv, "DuckDB": peers.duckdb_csv}
    yield from against_fastest(s, "Parquet", s.data.parquet(), ".csv", rivals, 2)


def from_csv(s: Session) -> Iterator[str]:
    """3 M rows of CSV to JSON lines of strings against the faster of polars and DuckDB"""
    rivals: dict[str, Converter] = {"polars": peers.polars_from_csv, "DuckDB": peers.duckdb_from_csv}
    yield from against_fastest(s, "CSV", s.data.csv(), ".jsonl", rivals, 1)


def txt(s: Session) -> Iterator[str]:
    """compressed text against each codec's own program"""
    for program, extension, megabytes in (
        ("gzip", "gz", 200),
        ("zstd", "zst", 400),
        ("lz4", "lz4", 400),
        ("lzop", "lzo", 200),
        ("bzip2", "bz2", 40),
        ("xz", "xz", 40),
    ):
        source = s.data.text(megabytes, extension, program, *(["-1"] if program == "xz" else []))
        rivals: dict[str, Converter] = {f"`{program} -dc`": partial(_decompress, program)}
        yield from against_fastest(s, program, source, ".txt", rivals, 1, agree.same_bytes)


def _decompress(program: str, source: Path, output: Path) -> None:
    run(program, "-dc", source, to=output)
