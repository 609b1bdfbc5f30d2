"""What every case works with: mounts, inputs in HDFS, and a clock."""

import json
import mmap
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .data import Data
from .hdfs import Hdfs
from .report import MIB
from .shell import NOWHERE, PATIENCE, run

Mounter = Callable[[], AbstractContextManager[Path]]

# Once the runs of one measurement have taken this many seconds, it is not repeated again.
ENOUGH = 4


@dataclass(frozen=True)
class Session:
    binary: Path
    hdfs: Hdfs
    data: Data
    scratch: Path
    repeats: int
    uploaded: set[Path] = field(default_factory=set)

    def upload(self, local: Path) -> str:
        """Makes sure that a file or folder is in HDFS, and returns its path there and in any mount."""
        if local not in self.uploaded:
            self.hdfs.put(local)
            self.uploaded.add(local)
            os.sync()  # or writing back would disturb the next measurement
        return local.name

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            yield Path(folder)

    @contextmanager
    def tuskfs(self, *flags: str, cache: Path | None = None) -> Iterator[Path]:
        """Yields a new mount of the cluster's root. Its cache is empty unless one is given."""
        with self.folder() as empty, self._mount_point() as mount:
            run(self.binary, "mount", "--cache-dir", cache or empty, *flags, self.hdfs.url(), mount)
            try:
                daemon = Path(f"/proc/{self.status(mount, 'pid')}/exe")
                yield mount
            finally:
                run(self.binary, "unmount", mount)
            wait_until(lambda: not daemon.exists())

    @contextmanager
    def rclone(self, command: str = "mount", *flags: str) -> Iterator[Path]:
        if not shutil.which("rclone"):
            raise RuntimeError("rclone is missing: install it, or micromamba for bench/run to install it with")
        login = f"username={self.hdfs.user}"
        if self.hdfs.principal:
            login = f"service_principal_name={self.hdfs.principal},data_transfer_protection=authentication"
        remote = f":hdfs,namenode='{self.hdfs.address}',{login}:/"
        with self.folder() as cache, self._mount_point() as mount:
            words = ["rclone", command, "--config=", "--log-level=ERROR", f"--cache-dir={cache}", *flags]
            with subprocess.Popen([*words, remote, str(mount)]) as daemon:
                try:
                    wait_until(lambda: mount.is_mount() or daemon.poll() is not None)
                    if not mount.is_mount():
                        raise RuntimeError(f"rclone {command} could not mount")
                    yield mount
                finally:
                    daemon.terminate()

    @contextmanager
    def _mount_point(self) -> Iterator[Path]:
        mount = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            yield mount
        finally:
            subprocess.run(["fusermount3", "-uzq", mount], stderr=subprocess.DEVNULL)  # in case the daemon died
            mount.rmdir()

    def cat(self, url: str, to: Path = NOWHERE) -> None:
        """Runs `tuskfs cat`, which keeps nothing between runs."""
        run(self.binary, "cat", url, to=to)

    def status(self, mount: Path, name: str) -> int:
        return int(json.loads(run(self.binary, "status", "--json", mount))[name])

    def settled(self, mount: Path, counter: str) -> int:
        """Returns a counter once any reading ahead has stopped."""
        previous = -1
        while (value := self.status(mount, counter)) != previous:
            previous = value
            time.sleep(0.2)
        return value

    def peak_mib(self, mount: Path) -> float:
        """Returns the most memory that a mount's daemon has had resident."""
        lines = Path(f"/proc/{self.status(mount, 'pid')}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / MIB

    def timed(self, work: Callable[[], object]) -> float:
        return self.median(lambda: seconds(work))

    def cold(self, mounter: Mounter, work: Callable[[Path], object]) -> float:
        """Times work on a new mount each time. Mounting itself is not counted."""
        return self.on_new_mounts(mounter, lambda mount: seconds(lambda: work(mount)))

    def on_new_mounts(self, mounter: Mounter, measure: Callable[[Path], float]) -> float:
        def once() -> float:
            with mounter() as mount:
                return measure(mount)

        return self.median(once)

    def median(self, measure: Callable[[], float]) -> float:
        times = [measure()]
        while len(times) < self.repeats and sum(times) < ENOUGH:
            times.append(measure())
        return statistics.median(times)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def seconds_on_warm_memory(work: Callable[[], object]) -> float:
    """Times work that fills gigabytes of page cache.

    A virtual machine may have given its free memory back to the host, and whoever touches it first pays for that.
    """
    mmap.mmap(-1, 4096 * MIB, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()
    return seconds(work)


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} stayed false for {PATIENCE} s")
        time.sleep(0.01)
