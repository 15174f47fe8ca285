"""Raw files of published data sets: fetched once, verified, and never left half written."""

import gzip
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pooch
import requests
from filelock import FileLock

from datamodules.errors import UserError
from datamodules.progress import progress


@dataclass(frozen=True)
class RawFile:
    """One file of a data set, unpacked. Its hash is of the content, so a repacked archive still passes."""

    name: str
    url: str  # of the file, plain or gzipped, or of a .tar.gz or .zip that holds it
    size: int | None = None
    sha256: str | None = None

    def verify(self, path: Path) -> None:
        """Refuse a file that has the published length but not the published content."""
        if path.stat().st_size == self.size and pooch.file_hash(str(path)) != self.sha256:
            raise corrupt(path, "its content differs from the published file's")


def corrupt(path: Path, reason: str) -> UserError:
    """The error for a raw file that cannot be read."""
    return UserError(f"{path} is corrupt: {reason}.\nDelete it to have it downloaded again, or put a good copy there.")


def fetch(files: Sequence[RawFile], folder: Path) -> None:
    """Make sure that the files are in the folder. An archive that the user has put there is used first."""

    def missing() -> list[RawFile]:
        return [file for file in files if not (folder / file.name).exists()]

    if not missing():
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            for url in dict.fromkeys(file.url for file in missing()):
                _install(url, [file for file in missing() if file.url == url], folder)
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error, UserError) as error:
        wanted = "\n".join(f"  {url}" for url in dict.fromkeys(file.url for file in missing()))
        reason = "no connection" if isinstance(error, requests.ConnectionError) else error
        raise UserError(
            f"Missing from {folder}: {', '.join(file.name for file in missing())}.\n"
            f"Fetching failed: {reason}.\nPut these files into that folder, packed or unpacked, "
            f"or set ZOO_DATA_DIR to where the data is:\n{wanted}"
        ) from error


def fetched(file: RawFile, folder: Path) -> Path:
    """The path of one file, fetched if it is missing, and verified."""
    fetch([file], folder)
    file.verify(folder / file.name)
    return folder / file.name


def _install(url: str, files: list[RawFile], folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as name:
        scratch = Path(name)
        archive = folder / url.rpartition("/")[2]
        if not archive.exists():
            archive = scratch / f"fetched-{archive.name}"
            with progress(f"Downloading {url}", total=1, unit="B", unit_scale=True) as bar:
                pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16)(url, str(archive), None)
        _unpack(archive, [file.name for file in files], scratch)
        for file in files:
            unpacked = scratch / file.name
            if not unpacked.exists() or file.sha256 not in (None, pooch.file_hash(str(unpacked))):
                raise UserError(f"{url.rpartition('/')[2]} does not hold the published {file.name}")
        for file in files:
            (scratch / file.name).replace(folder / file.name)


def _unpack(archive: Path, names: list[str], out: Path) -> None:
    """Write only the named files, so that nothing in an archive chooses a path."""
    for name, content in _members(archive, names[0]):
        if Path(name).name in names:
            with (out / Path(name).name).open("wb") as target:
                shutil.copyfileobj(content, target)


def _members(archive: Path, single: str) -> Iterator[tuple[str, Any]]:
    if archive.name.endswith(".tar.gz"):
        with tarfile.open(archive) as tar:
            yield from ((member.name, tar.extractfile(member)) for member in tar if member.isfile())
    elif archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            yield from ((name, zipped.open(name)) for name in zipped.namelist())
    else:
        with gzip.open(archive) if archive.suffix == ".gz" else archive.open("rb") as file:
            yield single, file
