"""Every file that someone who unpacks an upload gets: hidden ones too, and those in archives inside it.

`formats.archives` is for what is scored: it leaves files out and refuses large archives. This does neither.
"""

import io
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, cast

from ..formats import limits
from ..formats.archives import OTHER_ARCHIVES
from ..formats.files import File, Scratch, gunzip, reading
from ..formats.names import suffix
from ..problems import Refused, printable, refusal

DEEPEST = 5  # archives inside one another
LARGEST = 1024 * limits.GIB  # one file, unpacked
SMALL = 4 * limits.MIB

# A member's number, its name, the way to get at it, and the share of the archive that lies before it
Member = tuple[int, str, Callable[[], File], float]


@dataclass
class Entry:
    place: list[int]
    name: str
    file: File | Refused
    share: float = 0.0


def walk(file: File, start: list[int]) -> Iterator[Entry]:
    """The files from the place `start` on. One that cannot be opened comes as its refusal."""
    return _visit(file.name, lambda: file, [], start)


def is_workbook(file: File) -> bool:
    return file.kind == "zip" and suffix(file.name) in (".xlsx", ".xlsm")


def _visit(name: str, fetch: Callable[[], File], place: list[int], start: list[int]) -> Iterator[Entry]:
    next_number = start[0] if start else 0
    try:
        file = fetch()
        members = _members(file, next_number, len(place))
        if members is None:
            yield Entry(place, name, file)
            return
        for number, inner, fetch_inner, share in members:
            inner_name = printable(f"{name}/{inner}" if place else inner, 1024)
            inner_start = start[1:] if [number] == start[:1] else []
            for entry in _visit(
                inner_name, partial(_named, fetch_inner, inner_name), [*place, number], inner_start
            ):
                entry.share = share
                yield entry
            next_number = number + 1
    except Refused as refused:
        yield Entry([*place, next_number], name, refused)


def _named(fetch: Callable[[], File], name: str) -> File:
    with reading(name):
        file = fetch()
    file.name = name
    return file


def _members(file: File, first: int, depth: int) -> Iterator[Member] | None:
    """None for a file that is no archive."""
    if file.kind in (*OTHER_ARCHIVES, "gzip"):
        raise refusal("This kind of archive is not read: use zip or tar.gz.")
    # The oldest tars have no signature, and a zip may follow a program that unpacks it.
    kind = suffix(file.name)[1:] if file.kind == "unknown" else file.kind
    if kind not in ("zip", "tar") or is_workbook(file):
        return None
    if depth == DEEPEST:
        raise refusal(f"Archives lie more than {DEEPEST} deep in one another.")
    return _zip(file, first) if kind == "zip" else _tar(file, first)


def _zip(file: File, first: int) -> Iterator[Member]:
    with file.unpacked(LARGEST).opener() as stream:
        with reading(file.name):
            archive = zipfile.ZipFile(stream)
        infos = archive.infolist()
        for number in range(first, len(infos)):
            info = infos[number]
            if info.file_size:
                yield number, info.filename, partial(_from_zip, archive, info), number / len(infos)


def _from_zip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> File:
    if info.flag_bits & 1:
        raise refusal("The zip needs a password.")
    if info.file_size > SMALL:
        return File("", info.file_size, partial(archive.open, info), packed=True)
    with archive.open(info) as stream:
        content = stream.read(SMALL)  # once, as it is then opened several times
    return File("", len(content), partial(io.BytesIO, content))


def _tar(file: File, first: int) -> Iterator[Member]:
    with file.opener() as packed:
        stream = gunzip(packed) if file.gzipped else packed
        with reading(file.name):
            archive = tarfile.TarFile(fileobj=stream, ignore_zeros=True)
        can_seek = not (file.gzipped or file.packed)
        number = 0
        while True:
            with reading(file.name):
                info = archive.next()
            if info is None:
                return
            if number >= first and info.isreg():
                share = packed.tell() / max(file.size, 1)
                yield number, info.name, partial(_from_tar, archive, info, can_seek), share
            number += 1


def _from_tar(archive: tarfile.TarFile, info: tarfile.TarInfo, can_seek: bool) -> File:
    def open_member() -> IO[bytes]:
        return cast(IO[bytes], archive.extractfile(info))

    if can_seek and info.size > SMALL:
        return File("", info.size, open_member)
    scratch = Scratch()
    start, size = scratch.append(open_member(), LARGEST)
    return File("", size, partial(scratch.window, start, size))
