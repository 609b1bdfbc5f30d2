"""Packs the IANA time zone database, from PyPI's tzdata, into zones.zip."""

import pathlib
import zipfile
from importlib import resources

package = resources.files("tzdata")
with zipfile.ZipFile(pathlib.Path(__file__).with_name("zones.zip"), "w") as archive:
    for name in sorted(package.joinpath("zones").read_text().split()):
        archive.writestr(zipfile.ZipInfo(name), package.joinpath("zoneinfo", name).read_bytes(), zipfile.ZIP_DEFLATED)
