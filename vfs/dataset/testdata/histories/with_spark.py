"""Has Spark take tables through random histories, and notes what it reads at each version.

usage: with_spark.py JARS FOLDER STEPS TABLE...

A TABLE is delta-SEED, iceberg-SEED or sink-SEED. The seed also picks the table's features.
delta-variants and iceberg-variants have a fixed history.
"""

import os
import random
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import to_arrow_schema
from rows import add_case, add_lines, random_rows

COLUMNS = """id bigint, city string, n int, ratio float, amount decimal(7,2), day date, at timestamp,
    wall timestamp_ntz, flag boolean, raw binary, geo struct<lat: float, tag: string>, tags array<int>,
    attrs map<int, int>, items array<struct<a: int, b: date>>"""


def session(jars: str, folder: Path) -> SparkSession:
    extensions = "io.delta.sql.DeltaSparkSessionExtension,org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
    settings = {
        "spark.master": "local[1]",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraClassPath": f"{jars}/*",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.extensions": extensions,
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.catalog.ice": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.ice.type": "hadoop",
        "spark.sql.catalog.ice.warehouse": folder.as_uri(),
        "spark.sql.catalog.ice.cache-enabled": "false",
        # Its cache of equality deletes brings rows back once their column is widened.
        "spark.sql.iceberg.executor-cache.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
        "spark.sql.streaming.fileSink.log.compactInterval": "3",
        "spark.databricks.delta.snapshotPartitions": "1",
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


class History:
    """The steps that both formats spell alike."""

    def __init__(self, spark: SparkSession, folder: Path, seed: int, name: str):
        self.spark, self.folder, self.seed, self.name = spark, folder, seed, name
        self.rng, self.ids = random.Random(seed), 0
        self.names = {"n": "n", "ratio": "ratio", "amount": "amount", "tag": "tag", "day": "day"}
        self.widenings: list[tuple[str, str]] = []

    def sql(self, statement: str) -> None:
        print(self.folder.name, statement[:100], flush=True)
        self.spark.sql(statement.replace("$t", self.name)).collect()

    def stage(self, count: int, overlap: int = 0) -> None:
        schema = self.spark.table(self.name).schema
        rows = random_rows(self.rng, to_arrow_schema(schema), range(self.ids - overlap, self.ids + count))
        self.ids += count
        self.spark.createDataFrame(rows, schema).createOrReplaceTempView("staged")

    def some(self) -> str:
        modulus = self.rng.randrange(3, 7)
        return f"id % {modulus} = {self.rng.randrange(modulus)}"

    def append(self) -> None:
        self.stage(self.rng.randrange(8, 20))
        self.sql("INSERT INTO $t SELECT * FROM staged")

    def delete(self) -> None:
        self.sql(f"DELETE FROM $t WHERE {self.some()}")

    def update(self) -> None:
        self.sql(f"UPDATE $t SET city = 'Kyiv', flag = NOT flag WHERE {self.some()}")

    def merge(self) -> None:
        self.stage(4, overlap=6)
        self.sql("""MERGE INTO $t t USING staged s ON t.id = s.id WHEN MATCHED AND s.flag THEN DELETE
            WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")

    def rename(self) -> None:
        key = self.rng.choice(["n", "ratio", "amount", "tag"])
        old, self.names[key] = self.names[key], self.names[key] + "x"
        self.sql(f"ALTER TABLE $t RENAME COLUMN {'geo.' if key == 'tag' else ''}{old} TO {self.names[key]}")

    def add_column(self) -> None:
        self.sql(f"ALTER TABLE $t ADD COLUMN {self.rng.choice(['', 'geo.'])}c{self.rng.randrange(10**6)} int FIRST")

    def replace_column(self) -> None:
        """The new column has the old one's name, and none of its values."""
        self.sql("ALTER TABLE $t DROP COLUMN raw")
        self.note()
        self.sql("ALTER TABLE $t ADD COLUMN raw binary")

    def widen(self) -> None:
        self.rng.shuffle(self.widenings)
        for column, wider in self.widenings[:3]:
            self.sql(f"ALTER TABLE $t ALTER COLUMN {self.names.get(column, column)} TYPE {wider}")
        del self.widenings[:3]

    def note(self, current: bool = False) -> None:
        add_case(self.folder, None if current else self.version(), self.spark.table(self.name).toArrow())

    def live(self, count: int) -> None:
        steps = self.create()
        steps += [self.append, self.delete, self.update, self.merge, self.compact, self.add_column, self.widen]
        planned = [self.append]
        while len(planned) < count:
            planned += self.rng.sample(steps, len(steps))
        for step in planned[:count]:
            step()
            self.note()
        self.note(current=True)


class Delta(History):
    def __init__(self, spark: SparkSession, folder: Path, seed: int):
        super().__init__(spark, folder, seed, f"delta.`{folder}`")

    def create(self) -> list:
        mapping = ["name", "id", "none"][self.seed % 3]
        partitions = ["city", "", "day, flag", "at", "wall, n"][self.seed % 5]
        checkpoint = ["json", "parts", "parquet", "classic"][self.seed % 4]
        self.spark.conf.set("spark.databricks.delta.checkpoint.partSize", 10**6 if checkpoint == "classic" else 4)
        policy = "v2" if checkpoint in ("json", "parquet") else "classic"
        if policy == "v2":
            self.spark.conf.set("spark.databricks.delta.checkpointV2.topLevelFileFormat", checkpoint)
        self.sql(f"""CREATE TABLE $t ({COLUMNS}) USING delta {partitions and f"PARTITIONED BY ({partitions})"}
            TBLPROPERTIES (delta.columnMapping.mode = '{mapping}', delta.checkpointPolicy = '{policy}',
            delta.enableDeletionVectors = {self.seed % 7 != 3}, delta.enableTypeWidening = true,
            delta.checkpointInterval = 4)""")
        self.widenings = [
            ("n", self.rng.choice(["bigint", "double", "decimal(12,2)"])),
            ("amount", self.rng.choice(["decimal(12,4)", "decimal(38,20)"])),
            ("ratio", "double"),
            ("geo.lat", "double"),
            ("tags.element", "decimal(30,15)"),
            ("attrs.value", "double"),
            ("items.element.b", "timestamp_ntz"),
        ] + [("day", "timestamp_ntz")] * ("day" not in partitions)
        return [self.restore] if mapping == "none" else [self.rename, self.replace_column]

    def version(self) -> int:
        return max(int(commit.stem) for commit in self.folder.glob("_delta_log/" + "[0-9]" * 20 + ".json"))

    def compact(self) -> None:
        self.sql("OPTIMIZE $t")

    def restore(self) -> None:
        before = self.version()
        self.delete()
        self.note()
        self.sql(f"RESTORE TABLE $t TO VERSION AS OF {before}")


class Iceberg(History):
    def __init__(self, spark: SparkSession, folder: Path, seed: int):
        super().__init__(spark, folder, seed, f"ice.`{folder.name}`")
        self.format_version = 3 - seed % 3
        self.formats = ["parquet", "avro"] if seed % 6 == 0 else ["parquet", "avro", "orc"]
        self.partitions = ["city", "bucket(2, id)", "days(at)", "flag", "wall"]

    def create(self) -> list:
        self.sql(f"""CREATE TABLE $t ({COLUMNS}) USING iceberg TBLPROPERTIES (
            'format-version' = '{self.format_version}', 'commit.manifest.min-count-to-merge' = '4',
            'write.metadata.compression-codec' = '{["none", "gzip"][self.seed % 2]}',
            'write.delete.granularity' = '{["file", "partition"][self.seed % 2]}',
            'read.parquet.vectorization.enabled' = 'false')""")
        self.note()
        self.use_delete_files()
        self.partition()
        self.widenings = [("n", "bigint"), ("amount", "decimal(20,2)"), ("ratio", "double")]
        self.widenings += [("geo.lat", "double"), ("tags.element", "bigint"), ("items.element.a", "bigint")]
        steps = [self.rename, self.replace_column, self.partition, self.change_format, self.upgrade]
        return [*steps, self.delete_equal, self.add_default]

    def version(self) -> int:
        return int((self.folder / "metadata/version-hint.text").read_text())

    def set(self, properties: dict) -> None:
        self.sql(f"ALTER TABLE $t SET TBLPROPERTIES ({', '.join(f'{k!r} = {v!r}' for k, v in properties.items())})")

    def use_delete_files(self) -> None:
        if self.format_version > 1:
            self.set({f"write.{kind}.mode": "merge-on-read" for kind in ("delete", "update", "merge")})

    def upgrade(self) -> None:
        self.format_version = min(self.format_version + 1, 3)
        self.set({"format-version": str(self.format_version)})
        self.use_delete_files()
        self.delete()

    def change_format(self) -> None:
        self.formats.append(self.formats.pop(0))
        self.set({"write.format.default": self.formats[0]})
        self.append()

    def partition(self) -> None:
        if len(self.partitions) < 5:
            self.sql(f"ALTER TABLE $t DROP PARTITION FIELD {self.field}")
        self.field = self.partitions.pop(self.seed % len(self.partitions))
        self.sql(f"ALTER TABLE $t ADD PARTITION FIELD {self.field}")

    def compact(self) -> None:
        table = f"table => '`{self.folder.name}`'"
        self.sql(f"CALL ice.system.rewrite_manifests({table})")
        self.note()
        self.sql(f"CALL ice.system.rewrite_data_files({table}, where => 'id > 20', options => map('rewrite-all', 'true'))")

    def java(self):
        """Returns Iceberg's own package and the table, for what SQL cannot do."""
        iceberg = self.spark._jvm.org.apache.iceberg
        return iceberg, iceberg.spark.Spark3Util.loadIcebergTable(self.spark._jsparkSession, self.name)

    def add_default(self) -> None:
        if self.format_version < 3 or "orc" in self.formats:  # Spark cannot read ORC with defaults.
            return
        iceberg, table = self.java()
        update, name = table.updateSchema(), f"d{self.rng.randrange(10**6)}"
        for i, (kind, text) in enumerate([("string", "none"), ("date", "2020-02-29")]):
            kind = iceberg.types.Types.fromPrimitiveString(kind)
            update.addColumn(f"{name}_{i}", kind, iceberg.expressions.Literal.of(text).to(kind))
        update.commit()

    def delete_equal(self) -> None:
        """Commits equality deletes as Flink does: one for a partition, and one for the whole table."""
        if self.format_version < 2:
            return
        iceberg, table = self.java()
        rows, delta = self.spark.table(self.name).toArrow(), table.newRowDelta()
        files = list(iceberg.relocated.com.google.common.collect.Lists.newArrayList(table.newScan().planFiles()))
        for columns in (["id"], ["flag", self.names["n"]]):
            ids = self.spark._sc._gateway.new_array(self.spark._jvm.int, len(columns))
            fields = []
            for i, column in enumerate(columns):
                ids[i] = table.schema().findField(column).fieldId()
                fields.append(rows.field(column).with_metadata({"PARQUET:field_id": str(ids[i])}))
            chosen = self.rng.sample(rows.select(columns).to_pylist(), len(rows) // 2 if columns == ["id"] else 1)
            path = self.folder / f"data/equal-{self.rng.randrange(10**9)}.parquet"
            pq.write_table(pa.Table.from_pylist(chosen, pa.schema(fields)), path)
            if columns == ["id"]:
                task = self.rng.choice(files)
                file = iceberg.FileMetadata.deleteFileBuilder(task.spec()).withPartition(task.file().partition())
            else:
                file = iceberg.FileMetadata.deleteFileBuilder(table.specs().get(0))
            file.ofEqualityDeletes(ids).withPath(path.as_uri()).withFileSizeInBytes(path.stat().st_size)
            delta.addDeletes(file.withRecordCount(len(chosen)).build())
        delta.commit()


def sink(spark: SparkSession, folder: Path, seed: int) -> None:
    """Streams five batches into a folder, so that its log has a compact file and batches after it."""
    rng, schema = random.Random(seed), pa.schema({"id": pa.int64(), "n": pa.int32(), "city": pa.string()})
    with tempfile.TemporaryDirectory() as scratch:
        os.mkdir(f"{scratch}/in")
        for batch in range(5):
            pq.write_table(random_rows(rng, schema, range(batch * 3, batch * 3 + 3)), f"{scratch}/in/{batch}.parquet")
        rows = spark.readStream.schema("id long, n int, city string").option("maxFilesPerTrigger", 1)
        writer = rows.parquet(f"{scratch}/in").writeStream.partitionBy("city").trigger(availableNow=True)
        writer.option("checkpointLocation", f"{scratch}/checkpoint").start(str(folder)).awaitTermination()
    pq.write_table(random_rows(rng, schema, [99]), folder / "uncommitted.parquet")
    add_case(folder, None, spark.read.parquet(str(folder)).toArrow())


def variants(spark: SparkSession, folder: Path, kind: str) -> None:
    """Deletes some rows of a table with variants, whose JSON Spark spells as tuskfs does."""
    name = f"delta.`{folder}`" if kind == "delta" else f"ice.`{folder.name}`"
    features = "delta.enableDeletionVectors = true"
    if kind == "iceberg":
        features = "'format-version' = '3', 'write.delete.mode' = 'merge-on-read'"
    spark.sql(f"CREATE TABLE {name} (id int, v variant, s struct<v: variant>) USING {kind} TBLPROPERTIES ({features})")
    texts = ['{"a":[1,{"b":null}],"c":"北京"}', "7", "[]", '"text"', None, "1.25", "true", '{"a":{}}']
    rows = spark.createDataFrame(pa.table({"id": pa.array(range(len(texts)), pa.int32()), "text": texts}))
    rows.selectExpr("id", "parse_json(text) v", "struct(parse_json(text) v) s").coalesce(1).write.insertInto(name)
    spark.sql(f"DELETE FROM {name} WHERE id IN (1, 3)")
    found = spark.sql(f"SELECT id, nvl(to_json(v), 'null'), nvl(to_json(s.v), 'null') FROM {name}").collect()
    lines = [f'{{"id":{i},"v":{v},"s":{{"v":{inner}}}}}\n' for i, v, inner in found]
    add_lines(folder, "", lines)


def main() -> None:
    jars, folder, steps, *tables = sys.argv[1:]
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "TZ": "UTC"}
    spark = session(jars, Path(folder))
    for table in tables:
        kind, seed = table.split("-")
        if seed == "variants":
            variants(spark, Path(folder, table), kind)
        elif kind == "sink":
            sink(spark, Path(folder, table), int(seed))
        else:
            {"delta": Delta, "iceberg": Iceberg}[kind](spark, Path(folder, table), int(seed)).live(int(steps))
    spark.stop()


if __name__ == "__main__":
    main()
