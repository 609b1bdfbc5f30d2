"""Parse each folder's TFRecords in TensorFlow as its schema.json says, and compare with its expected.jsonl."""

import base64
import json
import sys
from pathlib import Path

import numpy
import tensorflow as tf

MOST_RECORDS = 10
# TensorFlow's parser departs from protobuf's rules for these unusually encoded messages.
UNPARSABLE = ("protobuf-merges", "odd-encodings", "duplicate-keys")


def features(schema, prefix):
    pasted = eval(schema.get(prefix + "_description", "{}"))
    spec = schema.get(prefix + "_spec", {})
    built = {name: getattr(tf.io, f["class"])(**f["args"]) for name, f in spec.items()}
    assert pasted == built, f"{pasted} differs from {built}"
    return pasted, built


def flatten(value):
    if isinstance(value, list):
        return [leaf for element in value for leaf in flatten(element)]
    return [] if value is None else [value]


def compare(parsed, record):
    for name, tensor in parsed.items():
        got = (tensor.values if isinstance(tensor, tf.SparseTensor) else tensor).numpy()
        want = flatten(record.get(name))
        if tensor.dtype == tf.string:
            want = [base64.b64decode(v["b64"]) if isinstance(v, dict) else v.encode() for v in want]
            assert list(numpy.ravel(numpy.array(got, object))) == want, name
        else:
            numpy.testing.assert_array_equal(numpy.ravel(got), numpy.array(want, got.dtype), name)
    return len(parsed)


def check(folder):
    schema = json.loads((folder / "schema.json").read_text())
    expected = [json.loads(line) for line in (folder / "expected.jsonl").read_bytes().split(b"\n")[:-1]]
    assert schema["records"] == len(expected)
    forms = list(zip(*(features(schema, prefix) for prefix in ("feature", "context", "sequence"))))
    compared = 0
    for payload, record in zip(tf.data.TFRecordDataset(str(folder / "data")).take(MOST_RECORDS), expected):
        for example, context, sequence in forms:
            if isinstance(record.get("feature_lists"), dict) and (context or sequence):
                parts = tf.io.parse_single_sequence_example(payload, context, sequence)
                compared += compare(parts[0], record["context"]) + compare(parts[1], record["feature_lists"])
            elif example and isinstance(record.get("record", []), list):
                compared += compare(tf.io.parse_single_example(payload, example), record)
    return compared


def main():
    compared = 0
    for folder in sorted(Path(sys.argv[1]).iterdir()):
        if not any(name in folder.name for name in UNPARSABLE):
            print(folder.name)
            compared += check(folder)
    print(f"{compared} features agree")
    sys.exit(compared == 0)


main()
