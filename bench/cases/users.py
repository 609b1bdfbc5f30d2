"""What keeping users apart costs."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..report import race
from ..session import Session

CALLS = 2000


def per_user(s: Session) -> Iterator[str]:
    """A warm stat and open under --per-user, which needs root or user_allow_other"""
    folder = s.data.small_files(1000)
    name = Path(s.upload(folder), min(folder.iterdir()).name)
    with s.tuskfs("--per-user") as shared, s.tuskfs() as own:
        for label, call in (("stat", os.stat), ("open", _open)):
            ours, theirs = (_each(s, call, mount / name) for mount in (shared, own))
            yield race(f"Warm `{label}` two steps down, with `--per-user`", ours, "a mount for one user", theirs, 0.5)


def _open(file: str) -> None:
    os.close(os.open(file, os.O_RDONLY))


def _each(s: Session, call: Callable[[str], object], file: Path) -> float:
    def repeat(path: str) -> None:
        for _ in range(CALLS):
            call(path)

    repeat(str(file))
    return s.timed(partial(repeat, str(file))) / CALLS
