"""The TriSpector's file: a grey PNG of H rows of intensity, then H x W little-endian 16-bit heights."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from firmware_bridge.geometry import Geometry
from firmware_bridge.png import Png, read_png, write_png
from firmware_bridge.reasons import Reason, Refusal
from firmware_bridge.scan import Scan

# A core scan has 0.5 million heights in under 1.5 MB.
MAX_HEIGHTS = 16_000_000
MAX_FILE_BYTES = 64_000_000

SIMULATED_TAG = "CoregateSimulated"
_SCALE_TAGS = {"Dx": "dx_mm", "Dy": "dy_mm", "Dz": "dz_mm", "X0": "x0_mm", "Y0": "y0_mm", "Z0": "z0_mm"}
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
# Far beyond any sensor, yet no sum over a scan can overflow.
_FINEST_STEP_MM, _FARTHEST_MM = 1e-6, 1e6

# glibc hands a scan's buffers back to the kernel after every scan, and faulting them in again takes a sixth
# of the time to a verdict, or more. Once it has freed one block of this size, it keeps smaller ones.
np.empty(16_000_000, np.uint8)


def read_bytes(path: Path) -> bytes:
    """Read once, so that the bytes that are checked are the bytes that are judged."""
    try:
        status = path.stat()
        if not path.is_file():
            raise Refusal(Reason.FILE_UNREADABLE, "It is not a regular file")
        _check_file_size(status.st_size)
        return path.read_bytes()
    except OSError as error:
        raise Refusal(Reason.FILE_UNREADABLE, f"The file cannot be read: {error.strerror}") from error


def read_scan(path: Path) -> Scan:
    return decode(read_bytes(path))


def decode(data: bytes) -> Scan:
    """Raises `Refusal`, and nothing else, unless `data` is a whole and tagged scan."""
    _check_file_size(len(data))
    png = read_png(data, {*_SCALE_TAGS, SIMULATED_TAG})
    columns, profiles = _checked_size(png)
    pixels = png.pixels()
    scale = {name: _scale(png.tags, tag) for tag, name in _SCALE_TAGS.items()}
    intensity, counts = pixels[:profiles], np.require(pixels[profiles:].ravel().view("<u2"), requirements="A")
    geometry = Geometry(columns, profiles, **scale)
    return Scan(geometry, counts.reshape(profiles, columns), intensity, simulated=SIMULATED_TAG in png.tags)


def encode(scan: Scan, compress_level: int = 4) -> bytes:
    """As the sensor does, except that the sensor compresses at level 9."""
    geometry = scan.geometry
    tags = {tag: repr(float(getattr(geometry, name))) for tag, name in _SCALE_TAGS.items()}
    if scan.simulated:
        tags[SIMULATED_TAG] = "1.0"
    heights = np.ascontiguousarray(scan.counts, "<u2").view(np.uint8).reshape(-1, geometry.columns)
    return write_png(np.vstack([scan.intensity, heights]), tags, compress_level)


def _check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Refusal(Reason.FILE_TOO_LARGE, f"The file has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")


def _checked_size(png: Png) -> tuple[int, int]:
    """Columns and profiles, from the header alone: nothing is inflated before the limit is checked."""
    if png.width * png.height > 3 * MAX_HEIGHTS:
        detail = f"The image is {png.width} x {png.height} pixels; the limit is {MAX_HEIGHTS:,} heights"
        raise Refusal(Reason.FILE_TOO_LARGE, detail)
    if not png.is_8_bit_grey:
        raise Refusal(Reason.NOT_A_SCAN, "The image is not 8-bit grey, as a TriSpector scan is")
    if png.height % 3:
        detail = f"The image has {png.height} rows, where a scan has three to a profile"
        raise Refusal(Reason.NOT_A_SCAN, detail)
    return png.width, png.height // 3


def _scale(tags: Mapping[str, set[str]], tag: str) -> float:
    if tag not in tags:
        raise Refusal(Reason.FILE_UNTAGGED, f"The scale tag {tag} is missing")
    first, *others = {_length_mm(tag, text) for text in tags[tag]}
    if others:
        raise Refusal(Reason.FILE_UNTAGGED, f"The scale tag {tag} is given twice, with different values")
    return first


def _length_mm(tag: str, text: str) -> float:
    least_mm = _FINEST_STEP_MM if tag.startswith("D") else -_FARTHEST_MM
    if not (_NUMBER.fullmatch(text.strip()) and least_mm <= float(text.strip()) <= _FARTHEST_MM):
        raise Refusal(Reason.FILE_UNTAGGED, f"The scale tag {tag} is {text[:40]!r}, not a length")
    return float(text.strip())
