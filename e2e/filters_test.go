package e2e

import (
	"testing"

	"tuskfs/e2e/cluster"
)

func TestFilteredViewsHoldWhatPyarrowKeeps(t *testing.T) {
	t.Parallel()
	cluster.Shared(t)
	local := publicDir(t)
	succeed(t, python(t, local, ordersTable+`
import os, pyarrow.csv, pyarrow.orc, pyarrow.parquet
os.mkdir("orders")
pyarrow.parquet.write_table(table[:1500], "orders/a.parquet", row_group_size=200, write_page_index=True)
pyarrow.orc.write_table(table[1500:], "orders/b.orc", row_index_stride=200)
`))
	mountCopyOf(t, local).Python(t, ordersTable+`
import concurrent.futures, errno, json, os, pyarrow.feather, pyarrow.parquet
rows = [
    row | {"_file": "a.parquet" if i < 1500 else "b.orc", "_row": i % 1500 + 1} for i, row in enumerate(table.to_pylist())
]
def read_records(name):
    return [rows[json.load(open(f"{name}/{n}/id.json")) - 2**60] for n in sorted(os.listdir(name), key=int)]
readers = {
    ".jsonl": lambda name: [json.loads(line) for line in open(name)],
    ".arrow": lambda name: pyarrow.feather.read_table(name).to_pylist(),
    ".parquet": lambda name: pyarrow.parquet.read_table(name).to_pylist(),
    ".records": read_records,
}
filters = {
    f"@where=id={2**60 + 1400}..{2**60 + 1599}": rows[1400:1600],
    "@where=dt=day 2@where=paid=true@rows=11-30": [r for r in rows if r["dt"] == "day 2" and r["paid"]][10:30],
    "@grep=北京@where=price=..0": [r for r in rows if r["note"] == "北京\t" and (r["price"] or 1) <= 0],
    "@where=id=5": [],
}
def check(options, extension):
    name = f"orders/all-parts{options}@source{extension}"
    assert readers[extension](name) == filters[options], name
with concurrent.futures.ThreadPoolExecutor(16) as pool:
    list(pool.map(lambda pair: check(*pair), [(o, e) for o in filters for e in readers]))
for extension in readers:
    name = "orders/all-parts@where=town=Oslo" + extension
    try:
        os.listdir(name) if extension == ".records" else open(name, "rb").read()
    except OSError as error:
        assert error.errno == errno.EINVAL, (extension, error)
    else:
        raise AssertionError(extension + " takes an unknown key")
`)
}
