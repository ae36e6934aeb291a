"""8-bit grey PNG files. Imaging libraries decode a cut or zeroed file without complaint, so we check it."""

import struct
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import deflate
import numpy as np
from numpy.typing import NDArray

from firmware_bridge.reasons import Reason, Refusal

SIGNATURE = b"\x89PNG\r\n\x1a\n"
LAST_CHUNK = b"\0\0\0\0IEND\xaeB`\x82"
# A core scan has 50 chunks, or 7,500 from a writer that gives each row its own.
MAX_CHUNKS = 50_000

_CHUNK_HEAD, _CHECKSUM = struct.Struct(">I4s"), struct.Struct(">I")
_HEADER = struct.Struct(">IIBBBBB")
_TEXT_CHUNKS = b"tEXt", b"zTXt", b"iTXt"
_MAX_INFLATED_TAG_BYTES = 1024
_DATA_CHUNK_BYTES = 32_768  # as the sensor writes them
_BLOCK_BYTES = 65_536
# Adam7 interlacing: each pass's first column and row, and its steps across and down.
_PASSES = (0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)


@dataclass(frozen=True)
class Png:
    """A whole file whose checksums hold. Nothing is inflated until `pixels` is called."""

    width: int
    height: int
    is_8_bit_grey: bool
    interlaced: bool
    tags: Mapping[str, set[str]]  # every text that the file gives for the tag
    stream: Sequence[memoryview]  # in the file itself, chunk by chunk

    def pixels(self) -> NDArray[np.uint8]:
        """Of a grey image."""
        inflated = self._inflated()
        if not self.interlaced:
            rows = np.frombuffer(inflated, np.uint8).reshape(self.height, 1 + self.width)
            if not rows[:, 0].any():  # each row starts with its filter, and the sensor uses none
                return _without_first_column(rows)
        import imageio.v3 as iio  # slow to load, and the sensor's own files never need it

        plain = _pack(self.width, self.height, self.interlaced, {}, deflate.zlib_compress(inflated, 0))
        try:
            return iio.imread(plain, plugin="pillow")
        except Exception as error:  # Pillow has no one type for bad data
            raise Refusal(Reason.FILE_CORRUPT, f"The image data cannot be decoded: {error}") from error

    def _inflated(self) -> bytearray:
        size = 0
        for left, top, across, down in _PASSES if self.interlaced else [(0, 0, 1, 1)]:
            if columns := len(range(left, self.width, across)):
                size += (1 + columns) * len(range(top, self.height, down))
        try:
            inflated = deflate.zlib_decompress(b"".join(self.stream), size)
        except deflate.DeflateError as error:
            raise Refusal(Reason.FILE_CORRUPT, "The image data cannot be decoded") from error
        if len(inflated) < size:
            raise Refusal(Reason.FILE_CORRUPT, "The image data ends before the last row")
        return inflated


def read_png(data: bytes, wanted_tags: Collection[str]) -> Png:
    """Raises `Refusal`, with a reason that tells a cut file from a zeroed or a corrupt one."""
    _check_both_ends(data)
    chunks = _chunks(data)
    kind, header = next(chunks, (b"", b""))
    if kind != b"IHDR" or len(header) != _HEADER.size:
        raise Refusal(Reason.FILE_CORRUPT, "The PNG does not start with its header")
    tags: dict[str, set[str]] = {}
    stream = []
    for kind, body in chunks:
        if kind == b"IDAT":
            stream.append(body)
        elif kind in _TEXT_CHUNKS:
            name, _, rest = bytes(body).partition(b"\0")
            if (tag := name.decode("latin-1")) in wanted_tags:
                tags.setdefault(tag, set()).add(_text(kind, rest))
        elif kind != b"PLTE" and not kind[:1].islower():  # only lower case marks a chunk as safe to skip
            raise Refusal(Reason.FILE_CORRUPT, "The PNG has a critical chunk that is unknown or repeated")
    width, height, bit_depth, colour_type, compression, filtering, interlace = _HEADER.unpack(header)
    if not (width and height) or compression or filtering or interlace > 1:
        raise Refusal(Reason.FILE_CORRUPT, "The PNG's header is not valid")
    return Png(width, height, (bit_depth, colour_type) == (8, 0), bool(interlace), tags, stream)


def write_png(pixels: NDArray[np.uint8], tags: Mapping[str, str], compress_level: int) -> bytes:
    """With no row filter, which imageio always adds."""
    height, width = pixels.shape
    rows = np.pad(pixels, ((0, 0), (1, 0)))
    return _pack(width, height, False, tags, deflate.zlib_compress(rows.tobytes(), compress_level))


def _without_first_column(rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Closed up in place, a block at a time, so that a large scan is never held twice."""
    height, width = len(rows), rows.shape[1] - 1
    closed_up, block = rows.ravel()[: height * width].reshape(height, width), _BLOCK_BYTES // width + 1
    for first in range(0, height, block):
        closed_up[first : first + block] = rows[first : first + block, 1:]
    return closed_up


def _check_both_ends(data: bytes) -> None:
    if not data.startswith(SIGNATURE):
        if SIGNATURE.startswith(data):
            raise Refusal(Reason.FILE_CUT, f"The file ends after {len(data)} bytes")
        if SIGNATURE.startswith(data[: 2 * len(SIGNATURE)].rstrip(b"\0")):
            raise Refusal(Reason.FILE_ZERO_FILLED)
        if data.endswith(LAST_CHUNK):
            raise Refusal(Reason.FILE_CORRUPT, "The PNG signature is damaged")
        raise Refusal(Reason.NOT_A_SCAN, "The file is not a PNG")
    if data.rfind(LAST_CHUNK) < 0:
        if data.endswith(bytes(5)):  # a whole PNG has runs of four
            raise Refusal(Reason.FILE_ZERO_FILLED, "The end of the file is zeros")
        if data[-8:-4] == LAST_CHUNK[-8:-4] or data[-4:] == LAST_CHUNK[-4:]:
            raise Refusal(Reason.FILE_CORRUPT, "The file's last chunk is damaged")
        raise Refusal(Reason.FILE_CUT, f"The file ends after {len(data):,} bytes, before its last chunk")


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """The kind and body of each chunk before the last one, once its checksum has been verified."""
    view, start = memoryview(data), len(SIGNATURE)
    for _ in range(MAX_CHUNKS):
        if data.startswith(LAST_CHUNK, start):
            return
        if start + _CHUNK_HEAD.size > len(data):
            raise _damage(data)
        length, kind = _CHUNK_HEAD.unpack_from(data, start)
        end = start + _CHUNK_HEAD.size + length
        body = view[end - length : end]
        if view[end : end + _CHECKSUM.size] != _checksum(kind, body):
            raise _damage(data)
        yield kind, body
        start = end + _CHECKSUM.size
    raise Refusal(Reason.FILE_TOO_LARGE, f"The file has more than the limit of {MAX_CHUNKS:,} chunks")


def _damage(data: bytes) -> Refusal:
    lost_sector = bytes(512) in data  # compressed heights never hold so many zeros
    return Refusal(Reason.FILE_ZERO_FILLED if lost_sector else Reason.FILE_CORRUPT)


def _checksum(kind: bytes, body: bytes | memoryview) -> bytes:
    return _CHECKSUM.pack(deflate.crc32(body, deflate.crc32(kind)))


def _text(kind: bytes, rest: bytes) -> str:
    """`rest` is what follows the tag's name in a text chunk."""
    if kind == b"tEXt":
        return rest.decode("latin-1")
    if kind == b"zTXt":
        compressed, text = True, rest[1:]
    else:  # a flag and a method, then a language and a translated name, which each end in a zero
        compressed, text = rest[:1] != b"\0", rest[2:].split(b"\0", 2)[-1]
    try:
        plain = deflate.zlib_decompress(text, _MAX_INFLATED_TAG_BYTES) if compressed else text
    except deflate.DeflateError as error:
        raise Refusal(
            Reason.FILE_UNTAGGED, "A compressed tag is damaged, or too long for a number"
        ) from error
    return plain.decode(errors="replace")


def _pack(width: int, height: int, interlaced: bool, tags: Mapping[str, str], stream: bytearray) -> bytes:
    view, size = memoryview(stream), _DATA_CHUNK_BYTES
    chunks: list[tuple[bytes, bytes | memoryview]] = [
        (b"IHDR", _HEADER.pack(width, height, 8, 0, 0, 0, interlaced)),
        *((b"tEXt", f"{tag}\0{text}".encode("latin-1")) for tag, text in tags.items()),
        *((b"IDAT", view[start : start + size]) for start in range(0, len(stream), size)),
    ]
    parts: list[bytes | memoryview] = [SIGNATURE]
    for kind, body in chunks:
        parts += _CHUNK_HEAD.pack(len(body), kind), body, _checksum(kind, body)
    return b"".join([*parts, LAST_CHUNK])
