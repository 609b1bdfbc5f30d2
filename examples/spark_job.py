"""Indexes or searches a dataset on Spark's executors, one task for each input split.

    spark-submit spark_job.py --index-dir hdfs:///tuskfs-index hdfs:///train
    spark-submit spark_job.py --grep 北京 --output found.jsonl hdfs:///train

Only the driver needs tuskfs on its PATH: Spark ships the binary to the executors.
"""

import argparse
import json
import shutil
import subprocess
import sys

from pyspark import SparkContext, SparkFiles


def file_or_table(path: str, view: str) -> str:
    """Returns the path of a split's file, or of the table that it is a part of."""
    table, is_table_part, _ = view.rpartition("/all-parts@")
    return table if is_table_part else path


def index(path: str, index_dir: str) -> str:
    """Leaves the index of a file's or table's default view in index_dir, and returns the view's size and name."""
    command = [SparkFiles.get("tuskfs"), "index", "--cache-disk", "0", "--index-dir", index_dir, path]
    return subprocess.check_output(command, text=True)


def grep(view: str, pattern: str) -> bytes:
    """Returns the matching lines of a view. A view that cannot be read to its end fails the task."""
    with subprocess.Popen([SparkFiles.get("tuskfs"), "cat", view], stdout=subprocess.PIPE) as cat:
        found = subprocess.run(["grep", "-aE", "-e", pattern], stdin=cat.stdout, stdout=subprocess.PIPE, check=False)
    if cat.returncode != 0 or found.returncode not in (0, 1):
        raise RuntimeError(f"cannot search {view}; the executor's standard error says why")
    return found.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--index-dir", metavar="URL", help="index every file into this shared folder")
    parser.add_argument("--grep", metavar="REGEX", help="find the matching records")
    parser.add_argument("--output", default="found.txt", metavar="FILE", help="the driver's file for them, in order")
    parser.add_argument("--num", default="1", metavar="N", help="aim for N splits; by default a split is a block")
    parser.add_argument("urls", nargs="+", metavar="URL")
    args = parser.parse_args()
    if args.index_dir is None and args.grep is None:
        parser.error("give --index-dir, --grep or both")

    tuskfs = shutil.which("tuskfs") or sys.exit("tuskfs is not on the PATH")
    listing = subprocess.check_output([tuskfs, "splits", "--num", args.num, *args.urls])
    splits = [json.loads(line) for line in listing.splitlines()]
    if not splits:
        return

    with SparkContext(appName="tuskfs") as spark:
        spark.addFile(tuskfs)
        if args.index_dir is not None:
            # An index belongs to a whole view, so each file or table is one task.
            paths = list(dict.fromkeys(file_or_table(split["path"], split["view"]) for split in splits))
            sizes = spark.parallelize(paths, len(paths)).map(lambda path: index(path, args.index_dir))
            sys.stdout.writelines(sizes.collect())
        if args.grep is not None:
            views = [split["view"] for split in splits]
            found = spark.parallelize(views, len(views)).map(lambda view: grep(view, args.grep))
            with open(args.output, "wb") as output:
                output.writelines(found.collect())


if __name__ == "__main__":
    main()
