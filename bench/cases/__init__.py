"""A case yields rows of the table. It checks its answers in a run that is not timed, which also warms the cluster."""

from collections.abc import Callable, Iterator

from ..session import Session
from . import filters, first, folders, formats, frames, growth, lakes, load, logs, memory, raw, records, users, writes

CASES: dict[str, Callable[[Session], Iterator[str]]] = {
    "large": raw.large,
    "random": raw.random_reads,
    "small": raw.small,
    "secure": raw.secure,
    "latency": raw.latency,
    "tfrecord": formats.tfrecord,
    "sequencefile": formats.sequence_file,
    "parquet": formats.parquet,
    "other-parquet": formats.other_parquet,
    "avro": formats.avro,
    "orc": formats.orc,
    "csv": formats.csv,
    "from-csv": formats.from_csv,
    "txt": formats.txt,
    "yarn": logs.yarn,
    "typed-tfrecord": frames.tfrecord,
    "typed-avro": frames.avro,
    "typed-orc": frames.orc,
    "first-line": first.first_lines,
    "tail": first.tail,
    "pandas": folders.read_parquet,
    "all-parts": folders.all_parts,
    "columns": folders.columns,
    "grep": filters.grep,
    "where": filters.where,
    "record": records.random_record,
    "many-records": records.many_records,
    "delta": lakes.delta,
    "iceberg": lakes.iceberg,
    "memory": memory.memory,
    "load": load.load,
    "options": growth.options,
    "shapes": growth.shapes,
    "write": writes.write,
    "per-user": users.per_user,
}
