"""Feed shuffled batches of images to a training loop with parallel workers, and without TensorFlow.

Images is a map-style dataset, which torch.utils.data.DataLoader takes as it is.
"""

import json
import os
import random
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from PIL import Image

BATCH = 32


class Images:
    """The records of a .records folder, each with the features image/encoded and label."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        self.count = len(os.listdir(folder))  # unlike a glob, this fails if a file is damaged

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[np.ndarray, int]:
        record = self.folder / str(index + 1)
        encoded = next(name for name in os.listdir(record / "image") if name.startswith("encoded."))
        with Image.open(record / "image" / encoded) as image:
            pixels = np.asarray(image.convert("RGB").resize((64, 64)))
        [label] = json.loads((record / "label.json").read_bytes())
        return pixels, label


def epoch(images: Images, workers: int) -> Iterator[tuple[np.ndarray, list[int]]]:
    order = random.sample(range(len(images)), len(images))
    with Pool(workers) as pool:
        samples = pool.imap(images.__getitem__, order, chunksize=BATCH)
        while batch := list(islice(samples, BATCH)):
            yield np.stack([pixels for pixels, _ in batch]), [label for _, label in batch]


def main(folder: str, workers: int) -> None:
    seen: Counter[int] = Counter()
    for _, labels in epoch(Images(f"{folder}/all-parts@.records"), workers):
        seen.update(labels)  # a training step goes here
    print(f"{seen.total()} images with {len(seen)} labels")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
