"""Remakes the synthetic datasets of `tuskfs demo` with TensorFlow, Spark, Hadoop, fastavro and delta-rs.

usage: python scripts/demo_data.py     (with the packages of requirements.txt, and Java)
"""

import datetime
import decimal
import io
import os
import random
import re
import shutil
import sys
from pathlib import Path

import fastavro
import pyarrow as pa
import tensorflow as tf
from deltalake import DeltaTable, write_deltalake
from PIL import Image, ImageDraw
from pyspark.sql import SparkSession

DATA = Path(__file__).parent.parent / "cmd/tuskfs/internal/demo/data"
CITIES = ["Oslo", "北京", "Lima", "Nairobi", "São Paulo", "Kyiv", "Perth", "Montréal", "Pune", "Cairo"]


def write_examples(rng: random.Random) -> None:
    (DATA / "train").mkdir()
    for part in range(2):
        with tf.io.TFRecordWriter(str(DATA / f"train/part-{part:05}.tfrecord")) as writer:
            for city in CITIES[part * 5 : part * 5 + 5]:
                example = tf.train.Example()
                features = example.features.feature
                features["city"].bytes_list.value.append(city.encode())
                features["label"].int64_list.value.append(rng.randrange(2))
                features["scores"].float_list.value.extend(round(rng.random(), 2) for _ in range(3))
                writer.write(example.SerializeToString(deterministic=True))


def write_images() -> None:
    (DATA / "images").mkdir()
    with tf.io.TFRecordWriter(str(DATA / "images/part-00000.tfrecord")) as writer:
        for sides, color in [(3, "crimson"), (4, "teal"), (5, "orange"), (3, "navy")]:
            image, encoded = Image.new("RGB", (96, 96), "white"), io.BytesIO()
            ImageDraw.Draw(image).regular_polygon((48, 48, 40), sides, fill=color)
            image.save(encoded, "PNG", optimize=True)
            example = tf.train.Example()
            features = example.features.feature
            features["color"].bytes_list.value.append(color.encode())
            features["image/encoded"].bytes_list.value.append(encoded.getvalue())
            features["label"].int64_list.value.append(sides)
            writer.write(example.SerializeToString(deterministic=True))


def write_events(rng: random.Random) -> None:
    fields = {"time": {"type": "long", "logicalType": "timestamp-millis"}, "action": "string", "city": "string"}
    schema = {"type": "record", "name": "Event", "fields": [{"name": n, "type": t} for n, t in fields.items()]}
    start = datetime.datetime(2024, 1, 30, 9, tzinfo=datetime.UTC)
    events = [
        {"time": start + datetime.timedelta(minutes=7 * i), "action": rng.choice(["view", "buy"]), "city": city}
        for i, city in enumerate(CITIES)
    ]
    (DATA / "events").mkdir()
    with (DATA / "events/part-00000.avro").open("wb") as file:
        fastavro.writer(file, schema, events, codec="deflate")


def write_with_spark(spark: SparkSession, rng: random.Random) -> None:
    orders = [
        (i + 1, city, decimal.Decimal(rng.randrange(100, 9999)) / 100, f"2024-01-{30 + i // 5}")
        for i, city in enumerate(CITIES)
    ]
    table = spark.createDataFrame(orders, "id int, city string, amount decimal(6,2), dt string")
    table.coalesce(1).write.partitionBy("dt").parquet(str(DATA / "orders"))

    shops = [(city, 2010 + rng.randrange(14), rng.sample(["tea", "books", "maps"], 2)) for city in CITIES]
    table = spark.createDataFrame(shops, "city string, opened int, sells array<string>")
    table.coalesce(1).write.orc(str(DATA / "shops"))

    counts = sorted((city, rng.randrange(1000)) for city in CITIES)
    spark.sparkContext.parallelize(counts, 1).saveAsSequenceFile(str(DATA / "counts"))

    lines = [f"09:{5 * i:02} GET /shops/{city} 200" for i, city in enumerate(CITIES)]
    spark.sparkContext.parallelize(lines, 1).saveAsTextFile(
        str(DATA / "logs"), "org.apache.hadoop.io.compress.GzipCodec"
    )


def write_stock() -> None:
    """A Delta table whose second version has lost a row."""
    items = {"item": ["tea", "books", "maps"], "code": ["007", "010", "NA"], "left": [12, 40, 0]}
    write_deltalake(DATA / "stock", pa.table(items))
    DeltaTable(DATA / "stock").delete("item = 'maps'")


def tidy() -> None:
    """Removes local checksum files, and the job's id from names."""
    for file in list(DATA.rglob("*")):
        if file.suffix == ".crc":
            file.unlink()
        elif file.is_file():
            file.rename(file.with_name(re.sub(r"-[0-9a-f-]{36}[-.]c000\.\w+", "", file.name)))


def main() -> None:
    shutil.rmtree(DATA, ignore_errors=True)
    DATA.mkdir()
    rng = random.Random(1)
    write_examples(rng)
    write_images()
    write_events(rng)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    with SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate() as spark:
        write_with_spark(spark, rng)
    tidy()
    write_stock()


if __name__ == "__main__":
    main()
