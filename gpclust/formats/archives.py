"""A study's archive: a zip file of a results folder, with a manifest that lists every file."""

import hashlib
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath

from gpclust.formats.stored_runs import read_json, write_json
from gpclust.runtime.errors import InputError, one_line
from gpclust.runtime.files import atomic_path

MANIFEST = "manifest.json"
CODE = "code"  # the folder of the user's modules


def checksum(path: Path) -> str:
    """As `sha256sum` prints it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pack(folder: Path, archive: Path, facts: Mapping[str, object]) -> None:
    """`facts` go into the manifest, beside the checksums."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    checksums = {path.relative_to(folder).as_posix(): checksum(path) for path in files}
    write_json(folder / MANIFEST, {**facts, "files": checksums}, indent=2)
    with (
        atomic_path(archive) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as packed,
    ):
        for name in (MANIFEST, *checksums):
            packed.write(folder / name, name)


def unpack(archive: Path, folder: Path) -> None:
    """Into an empty folder. Nothing is written outside it, and a link becomes a plain file."""
    try:
        with zipfile.ZipFile(archive) as packed:
            for name in packed.namelist():
                _require_within(name, archive)
            if MANIFEST not in packed.namelist():
                raise InputError(f"{archive} is not a study's archive: it has no {MANIFEST}")
            size = sum(member.file_size for member in packed.infolist())
            if size > shutil.disk_usage(folder).free:
                raise InputError(f"{archive} unpacks to {size:,} bytes, for which there is no room")
            packed.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{archive} is not a whole zip file: {one_line(error)}") from error


def altered_files(folder: Path) -> Iterator[str]:
    """A line for each file of an unpacked archive that is not as its manifest says."""
    if not (folder / MANIFEST).is_file():
        return
    checksums = read_json(folder / MANIFEST).get("files", {})
    for name, stored in checksums.items():
        _require_within(name, Path(MANIFEST))
        if not (folder / name).is_file():
            yield f"{name} is in the manifest, but not in the archive"
        elif checksum(folder / name) != stored:
            yield f"{name} has changed since the archive was made"
    for name in sorted(modules_in(folder)):
        if f"{CODE}/{name}" not in checksums:
            yield f"{CODE}/{name} is not in the manifest"


def modules_in(folder: Path) -> dict[str, bytes]:
    """The source files of an unpacked archive, by their names on `sys.path`."""
    paths = (folder / CODE).rglob("*.py")
    return {path.relative_to(folder / CODE).as_posix(): path.read_bytes() for path in paths}


def _require_within(name: str, holder: Path) -> None:
    path = PureWindowsPath(name)  # which knows both separators, and drives
    if path.anchor or ".." in path.parts:
        raise InputError(f"{holder} names a file outside its folder, {name!r}, so it is refused")
