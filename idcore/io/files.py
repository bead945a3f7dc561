"""Paths to unpacked bytes. A file's kind is told by its content, never by its extension."""

import io
import tarfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

from isal import igzip
from isal.igzip_lib import IsalError

from idcore.errors import IdcoreError
from idcore.io.limits import check_size

_GZIP = b"\x1f\x8b"
_LOOK_AHEAD = 2**24  # bytes that `peek` shows, and so that settle the text encoding
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_DAMAGE: tuple[Any, ...] = (OSError, EOFError, zlib.error, IsalError, BadZipFile, tarfile.TarError)
_PAPERWORK = ("__macosx", "manifest", "readme", "annotations.txt")


@dataclass(frozen=True)
class File:
    """A file on disk or in an archive. Nothing is ever unpacked to disk."""

    path: PurePath
    size: int  # unpacked, as far as that is known beforehand
    open_packed: Callable[[], Any]

    @property
    def name(self) -> str:
        return self.path.name

    @contextmanager
    def open(self, look_ahead: int = _LOOK_AHEAD) -> Iterator[io.BufferedReader]:
        with _explained(self.name), self.open_packed() as stream:
            unpacked = igzip.IGzipFile(fileobj=stream) if stream.peek(2)[:2] == _GZIP else stream
            yield io.BufferedReader(unpacked, look_ahead)


@contextmanager
def open_files(paths: Sequence[Path]) -> Iterator[list[File]]:
    """The files at `paths`, with each zip or tar archive replaced by the files in it."""
    if not paths:
        raise IdcoreError("No file was given. Choose at least one.")
    with ExitStack() as archives:
        yield [file for path in paths for file in _files_at(path, archives)]


def _files_at(path: Path, archives: ExitStack) -> list[File]:
    with _explained(path.name):
        file = File(path, _unpacked_size(path), partial(path.open, "rb"))
        check_size(path.name, file.size)
        with file.open(512) as stream:
            start = stream.peek()
        if start.startswith(b"PK\x03\x04") and is_zipfile(path):
            archive = archives.enter_context(ZipFile(path))
            check_size(path.name, sum(entry.file_size for entry in archive.infolist()))
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                return [file]
            members = [
                File(PurePath(entry.filename), entry.file_size, partial(archive.open, entry))
                for entry in archive.infolist()
                if not entry.is_dir()
            ]
        elif start[257:262] == b"ustar":
            members = list(_tar_members(path.name, archives.enter_context(tarfile.open(path))))  # noqa: SIM115
        else:
            return [file]
    if members := [member for member in members if not _is_paperwork(member.path)]:
        return members
    raise IdcoreError(f"{path.name} holds no table. Check that it is the right archive.")


def _tar_members(name: str, archive: tarfile.TarFile) -> Iterator[File]:
    for entry in archive:
        check_size(name, entry.offset_data + entry.size)
        if entry.isfile():
            yield File(PurePath(entry.name), entry.size, partial(archive.extractfile, entry))


def _is_paperwork(path: PurePath) -> bool:
    return path.name.startswith(".") or any(p.lower().startswith(_PAPERWORK) for p in path.parts)


def _unpacked_size(path: Path) -> int:
    """A gzip file ends with its size modulo 4 GB, so the text reader also counts as it goes."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        if size < 18 or stream.read(2) != _GZIP:
            return size
        stream.seek(-4, io.SEEK_END)
        stated = int.from_bytes(stream.read(), "little")
    # Deflate packs at most 1,032 to 1: a larger claim is the ragged end of a damaged file.
    return stated if size < stated <= 1032 * size else size


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise IdcoreError(f"There is no file {error.filename}. Check its name.") from None
    except (IsADirectoryError, PermissionError) as error:
        raise IdcoreError(f"{name} cannot be opened: {error.strerror}. Choose a file.") from None
    except UnicodeError:
        raise IdcoreError(f"{name} mixes text encodings. Save it again as UTF-8.") from None
    except _DAMAGE as error:
        raise damaged(name, error) from None
    except RuntimeError as error:  # zipfile's word for a password or an unknown compression
        raise IdcoreError(f"{name} cannot be unpacked ({error}). Unpack it first.") from None


def damaged(name: str, error: Exception) -> IdcoreError:
    return IdcoreError(f"{name} is damaged or cut short ({error}). Download or save it again.")
