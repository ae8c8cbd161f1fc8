"""Cutting a file into its documents: JSON on lines, indented or whole, and protobuf requests."""

import gzip
import mmap
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

from evalkit.core.traces import otlp
from evalkit.records.errors import EvalkitError

BOM = b"\xef\xbb\xbf"
BUFFER = 1 << 17
# A document larger than this is read a span or an item at a time, which is slower but needs little memory.
LARGE = 8_000_000
# Traces full of repeated history pack to a hundredth or so. Only filler comes near gzip's limit of a thousandth.
SMALL_UNPACKED, MOST_GROWTH = 500_000_000, 300


class Place(Struct, eq=False, gc=False):
    """Where a document lies. `around` is the text before and after it that makes a part of a large one whole."""

    line: int
    offset: int
    size: int
    around: tuple[bytes, bytes] = (b"", b"")

    def read(self, file: BinaryIO) -> bytes:
        return self.around[0] + os.pread(file.fileno(), self.size, self.offset) + self.around[1]


def documents(path: Path) -> Iterator[tuple[Place, bytes]]:
    with path.open("rb", buffering=BUFFER) as file:
        if not (head := file.read(4096)):
            return
        start = file.seek(len(BOM) if head.startswith(BOM) else 0)
        # Mapped rather than read, because a file of lines is told from one document at the end of its first.
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if head.startswith(b"\0") and otlp.is_protobuf(head[4:]):
            yield from _size_prefixed(file, len(mapped))
        elif not (otlp.is_protobuf(head) or _is_json(memoryview(mapped)[start:])):
            yield from _lines(file, start)
        elif len(mapped) > LARGE and (parts := otlp.parts(memoryview(mapped)[start:])):
            yield from _located(mapped, parts)
        else:
            yield Place(1, start, len(mapped) - start), file.read()


def is_gzipped(file: Path) -> bool:
    with file.open("rb") as raw:
        return raw.read(2) == b"\x1f\x8b"


def unpack(file: Path, copy: Path) -> bool:
    """Write out as much as a gzip file holds, and say whether that was all of it."""
    most = max(SMALL_UNPACKED, MOST_GROWTH * file.stat().st_size)
    with gzip.open(file) as packed, copy.open("wb") as plain:
        try:
            while block := packed.read1(BUFFER):
                if plain.tell() > most:
                    advice = "If it really holds that much, unpack it yourself and give that file."
                    raise EvalkitError(f"{file} unpacks to more than {most:,} bytes, far beyond its size. {advice}")
                plain.write(block)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            return False
    return True


def _is_json(content: memoryview) -> bool:
    try:
        msgspec.json.decode(content, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _lines(file: BinaryIO, offset: int) -> Iterator[tuple[Place, bytes]]:
    """A document on each line, or indented ones in a row, whose outer braces start their lines."""
    indented: list[bytes] = []

    def joined(next_line: int, end: int) -> tuple[Place, bytes]:
        data, first_line = b"".join(indented), next_line - len(indented)
        indented.clear()
        return Place(first_line, end - len(data), len(data)), data

    number = 0
    for number, line in enumerate(file, 1):
        if indented and line.startswith(b"{"):
            yield joined(number, offset)
        offset += len(line)
        if indented or (len(line) < 5 and line.rstrip() == b"{"):
            indented.append(line)
            if line.startswith(b"}"):
                yield joined(number + 1, offset)
        elif not line.isspace():
            yield Place(number, offset - len(line), len(line)), line
    if indented:
        yield joined(number + 1, offset)


def _size_prefixed(file: BinaryIO, end: int) -> Iterator[tuple[Place, bytes]]:
    """The Collector's file exporter writes each protobuf request after its size. They are numbered as lines."""
    number = 0
    while prefix := file.read(4):
        number += 1
        place = Place(number, file.tell(), min(int.from_bytes(prefix), end))
        yield place, file.read(place.size)


def _located(mapped: mmap.mmap, parts: list[otlp.Part]) -> Iterator[tuple[Place, bytes]]:
    line, offset, size = 1, 0, 0
    for part, around in parts:
        previous, data = offset, bytes(part)
        offset, size = mapped.find(data, offset + size), len(data)
        line += mapped[previous:offset].count(b"\n")
        yield Place(line, offset, size, around), data.join(around)
