"""The benchmark's own cluster. Files go in and out through WebHDFS, which is Hadoop's own client."""

import getpass
import json
import os
import shlex
import subprocess
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from .shell import CLUSTER, ROOT, run


@dataclass(frozen=True)
class Hdfs:
    """Paths are relative to the root."""

    address: str
    web_address: str
    user: str = field(default_factory=getpass.getuser)
    # The NameNode's principal, on a cluster with Kerberos. WebHDFS is not used there.
    principal: str = ""

    def url(self, path: str = "") -> str:
        return f"hdfs://{self.address}/{path}"

    def put(self, local: Path) -> None:
        """Copies a file or tree into the root."""
        files = [file for file in local.rglob("*") if file.is_file()] if local.is_dir() else [local]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda file: self._put_file(file, str(file.relative_to(local.parent))), files))

    def open(self, path: str) -> Any:
        return self._call("GET", path, "OPEN")

    def contents(self, path: str) -> tuple[int, int]:
        """Returns the number of files under a path, and of their bytes."""
        summary = json.load(self._call("GET", path, "GETCONTENTSUMMARY"))["ContentSummary"]
        return summary["fileCount"], summary["length"]

    def empty_folder(self, path: str) -> None:
        self._call("DELETE", path, "DELETE&recursive=true").close()
        self._call("PUT", path, "MKDIRS").close()

    def _put_file(self, file: Path, path: str) -> None:
        target = json.load(self._call("PUT", path, "CREATE&noredirect=true"))["Location"]
        with file.open("rb") as source:
            chunks = iter(lambda: source.read(1 << 20), b"")
            _request("PUT", target, data=chunks, headers={"Content-Length": file.stat().st_size}).close()

    def _call(self, method: str, path: str, operation: str) -> Any:
        return _request(method, f"http://{self.web_address}/webhdfs/v1/{path}?user.name={self.user}&op={operation}")


def _request(method: str, url: str, **options: Any) -> Any:
    return urllib.request.urlopen(urllib.request.Request(url, method=method, **options))


@contextmanager
def running_cluster(folder: Path) -> Iterator[Hdfs]:
    # Java's defaults, with its optimizing compiler, for the nodes and for `hadoop fs` alike.
    os.environ.update(TUSKFS_TEST_CLUSTER=str(folder), TUSKFS_JAVA_OPTIONS="", HADOOP_CONF_DIR=str(folder / "conf"))
    os.environ["no_proxy"] = "*"
    try:
        run(CLUSTER, "start", "--free-ports", "fs.trash.interval=0")
        addresses = _addresses(folder)
        yield Hdfs(addresses["nn1 rpc"], addresses["nn1 web"])
    finally:
        run(CLUSTER, "stop")


@contextmanager
def secure_cluster(folder: Path) -> Iterator[Hdfs]:
    """Yields a second cluster, with Kerberos. Until the end, all programs that are run use it and its ticket."""
    with patch.dict(os.environ, TUSKFS_TEST_CLUSTER=str(folder)):
        try:
            run(CLUSTER, "start", "--free-ports", "secure")
            for line in run(CLUSTER, "env").decode().splitlines():
                name, value = shlex.split(line)[1].split("=", 1)
                os.environ[name] = value
            addresses = _addresses(folder)
            yield Hdfs(addresses["nn1 rpc"], addresses["nn1 web"], "hdfs", "hdfs/localhost")
        finally:
            run(CLUSTER, "stop")


def _addresses(folder: Path) -> dict[str, str]:
    return dict(line.rsplit(" ", 1) for line in (folder / "addresses").read_text().splitlines())


@contextmanager
def delayed(hdfs: Hdfs, scratch: Path) -> Iterator[Hdfs]:
    """Yields the same cluster, with 1 ms added to each round trip to the NameNode and the DataNode."""
    run("go", "build", "-o", scratch / "delay", ROOT / "bench/delay")
    command = [scratch / "delay", "-round-trip=1ms", f"-conf={scratch}"]
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as proxy:
        assert proxy.stdout
        yield replace(hdfs, address=proxy.stdout.readline().strip().removeprefix("hdfs://"))
