"""Writes Arrow files, each with its expected view.

write.py FOLDER writes the fixtures, and write.py FOLDER FIRST_SEED COUNT seeded random tables.
"""

import decimal
import pathlib
import random
import sys
import warnings

import polars
import pyarrow as pa
import pyarrow.feather

sys.dont_write_bytecode = True
sys.path.append(str(pathlib.Path(__file__).resolve().parents[2] / "parquet/testdata"))
import random_tables as draws

warnings.simplefilter("ignore")  # Feather's version 1 is deprecated.


def write_ipc(path, batches, stream=False, **options):
    new = pa.ipc.new_stream if stream else pa.ipc.new_file
    with new(path, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write_batch(batch)


def expect(path, lines):
    pathlib.Path(f"{path}.expected.jsonl").write_text("".join(line + "\n" for line in lines), encoding="utf-8")


def write_pyarrow(r, table, path):
    old = r.random() < 0.2
    write_ipc(
        path,
        table.to_batches(r.choice([7, 100, None])),
        stream=r.random() < 0.5,
        compression=None if old else r.choice([None, "lz4", "zstd"]),
        metadata_version=pa.ipc.MetadataVersion.V4 if old else pa.ipc.MetadataVersion.V5,
    )


def write_polars(r, table, path):
    frame = polars.from_arrow(table)
    r.choice([frame.write_ipc, frame.write_ipc_stream])(path, compression=r.choice(["uncompressed", "lz4", "zstd"]))


def write_feather1(_, table, path):
    pyarrow.feather.write_feather(table, path, version=1)


def write_random(folder, seed):
    r = random.Random(seed)
    write = [write_pyarrow, write_polars, write_pyarrow, write_feather1][seed % 4]
    scalars = [draws.integer, draws.floating, draws.boolean, draws.text, draws.binary, draws.date, draws.timestamp]
    if write is write_pyarrow:
        scalars += [draws.half, draws.fixed, draws.time, draws.exact]
    depth = 0 if write is write_feather1 else 3
    columns = [draws.column(r, scalars, depth, f"c{i}", write is write_pyarrow) for i in range(r.randint(1, 6))]
    kind, draw, spell = draws.record(columns)
    rows = [draw() for _ in range(r.choice([1, 9, 300, 2500]))]
    path = f"{folder}/{seed}-{write.__name__.removeprefix('write_')}.arrow"
    write(r, pa.Table.from_pylist(rows, pa.schema(list(kind))), path)
    expect(path, map(spell, rows))


def lines_of(columns):
    """Returns the view of columns, which map a name to an array and the JSON of its values, between bars."""
    rows = zip(*(spelt.split("|") for _, spelt in columns.values()), strict=True)
    return ["{" + ",".join(f'"{name}":{value}' for name, value in zip(columns, row, strict=True)) + "}" for row in rows]


def batch_of(columns):
    return pa.record_batch({name: array for name, (array, _) in columns.items()})


def rare_layouts():
    long = "more than twelve bytes"
    numbers, words, tags = pa.array([1, 2, 3]), pa.array(["a", None, "c"]), pa.array([5, 9, 5], pa.int8())
    return {
        "null": (pa.nulls(3), "null|null|null"),
        "view": (pa.array(["short", None, long], pa.string_view()), f'"short"|null|"{long}"'),
        "large": (pa.array([["a"], [], None], pa.large_list(pa.large_string())), '["a"]|[]|null'),
        "pairs": (pa.array([[1, 2], None, [3, None]], pa.list_(pa.int8(), 2)), "[1,2]|null|[3,null]"),
        "shared": (pa.ListViewArray.from_arrays([1, 0, 0], [2, 3, 0], numbers), "[2,3]|[1,2,3]|[]"),
        "runs": (pa.RunEndEncodedArray.from_arrays([2, 3], words[:2]), '"a"|"a"|null'),
        "sparse": (pa.UnionArray.from_sparse(tags, [numbers, words], type_codes=[9, 5]), '"a"|2|"c"'),
        "dense": (
            pa.UnionArray.from_dense(tags, pa.array([0, 0, 1], pa.int32()), [numbers, words], type_codes=[5, 9]),
            '1|"a"|2',
        ),
        "coded": (
            pa.DictionaryArray.from_arrays(pa.array([200, None, 0], pa.uint8()), [[i] for i in range(201)]),
            "[200]|null|[0]",
        ),
        "empty": (pa.array([{}, None, {}], pa.struct([])), "{}|null|{}"),
        "day": (pa.array([-86_400_000, 0, None], pa.date64()), '"1969-12-31"|"1970-01-01"|null'),
        "clock": (pa.array([1, 86_399, None], pa.time32("s")), '"00:00:01"|"23:59:59"|null'),
        "zoned": (pa.array([0, None, None], pa.timestamp("s", "Asia/Tokyo")), '"1970-01-01T00:00:00Z"|null|null'),
        "took": (pa.array([-5, 0, None], pa.duration("ms")), "-5|0|null"),
        "span": (
            pa.array([(1, 2, -3), None, None], pa.month_day_nano_interval()),
            '{"months":1,"days":2,"nanoseconds":-3}|null|null',
        ),
        "d32": (pa.array([decimal.Decimal("-1.50"), 0, None], pa.decimal32(5, 2)), "-1.50|0.00|null"),
        "d256": (pa.array([-(10**60), 1, None], pa.decimal256(70, 0)), f"{-(10**60)}|1|null"),
        "id": (pa.array([bytes(16), None, None], pa.uuid()), '"00000000-0000-0000-0000-000000000000"|null|null'),
        "flag": (pa.array([0, 2, None], pa.int8()).cast(pa.bool8()), "false|true|null"),
    }


def write_fixtures(folder):
    rare = rare_layouts()
    for name, options in {
        "layouts.arrow": {},
        "layouts-zstd.arrows": {"stream": True, "compression": "zstd"},
        "layouts-v4.arrows": {"stream": True, "metadata_version": pa.ipc.MetadataVersion.V4},
    }.items():
        kept = {key: column for key, column in rare.items() if key != "runs" or "v4" not in name}
        write_ipc(f"{folder}/{name}", [batch_of(kept)], **options)
        expect(f"{folder}/{name}", lines_of(kept))

    # Each batch has enough rows for a split of its own.
    for name, dictionaries, options in [
        ("deltas.arrow", ["a", "ab", "abc"], {"emit_dictionary_deltas": True}),
        ("replaced.arrows", ["a", "ab", "c"], {"emit_dictionary_deltas": True, "stream": True}),
    ]:
        arrays = [pa.DictionaryArray.from_arrays([len(d) - 1] * 9000, list(d)) for d in dictionaries]
        write_ipc(f"{folder}/{name}", [pa.record_batch({"v": a}) for a in arrays], compression="lz4", **options)
        view = "".join(f'{{"v":"{letter}"}}\n' * 9000 for letter in "abc").encode()
        pathlib.Path(f"{folder}/{name}.expected.jsonl.gz").write_bytes(pa.compress(view, "gzip", asbytes=True))

    old = {key: rare[key] for key in ["clock", "zoned"]}
    old["city"] = (pa.array(["Oslo", None, "Lima"]).dictionary_encode(), '"Oslo"|null|"Lima"')
    old["large"] = (pa.array(["a", "", None], pa.large_string()), '"a"|""|null')
    write_feather1(None, pa.table(batch_of(old)), f"{folder}/version1.feather")
    expect(f"{folder}/version1.feather", lines_of(old))

    frame = polars.DataFrame(
        {"city": ["Oslo", None], "big": [-(2**100), 1]}, {"city": polars.Categorical, "big": polars.Int128}
    )
    frame.write_ipc(f"{folder}/polars.arrow")
    expect(f"{folder}/polars.arrow", [f'{{"city":"Oslo","big":{-(2**100)}}}', '{"city":null,"big":1}'])


if __name__ == "__main__":
    if len(sys.argv) == 2:
        write_fixtures(sys.argv[1])
    else:
        for number in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
            write_random(sys.argv[1], number)
