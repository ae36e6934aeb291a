"""The check piece: the mill's reference core, whose readings show whether the gauge still measures true.

`check_piece.json` holds each end's baseline and last reading. The journal holds every reading.
"""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from edge.station import layout
from edge.station.settings import CheckTable
from firmware_bridge.errors import UserError
from firmware_bridge.files import write_atomically
from firmware_bridge.reasons import Reason
from models.measuring import table

FORMAT = 1


def tolerances_mm(check: CheckTable) -> dict[str, float]:
    """The measures that are checked, and how far each may lie from its baseline."""
    return {"depth_mm": check.depth_tolerance_mm, "length_mm": check.length_tolerance_mm}


@dataclass(frozen=True)
class End:
    baseline: Mapping[str, float]  # the end's first reading
    baseline_at: float
    last: Mapping[str, float]
    last_at: float


@dataclass(frozen=True)
class CheckPiece:
    check: CheckTable
    ends: Mapping[int, End] = field(default_factory=dict)  # by the PLC's `position`
    owed: bool = False  # it may have failed in a reading that is lost, and none has come since

    def after(self, position: int, measures: Mapping[str, float], at: float) -> CheckPiece:
        """A gauge that is out of tolerance sets no baseline."""
        reading = {name: measures[name] for name in tolerances_mm(self.check)}
        if position in self.ends:
            end = replace(self.ends[position], last=reading, last_at=at)
        elif self.ends and self.failures:
            return self
        else:
            end = End(reading, at, reading, at)
        return replace(self, ends={**self.ends, position: end}, owed=False)

    @property
    def failures(self) -> list[str]:
        """One for each measure of each end whose last reading was out of tolerance."""
        if self.owed:
            return ["It has had no reading since it failed, or since the station was restored"]
        return [
            f"At end {position}, {self.deviation(end, name)}"
            for position, end in sorted(self.ends.items())
            for name in self.out_of_tolerance(end)
        ]

    @property
    def fault(self) -> str | None:
        opening = "The check piece must be scanned" if self.owed else Reason.CHECK_FAILED.text
        return ". ".join([opening, *self.failures]) if self.failures else None

    def out_of_tolerance(self, end: End) -> Iterator[str]:
        for name, tolerance in tolerances_mm(self.check).items():
            if not abs(end.last[name] - end.baseline[name]) <= tolerance:
                yield name

    def deviation(self, end: End, name: str) -> str:
        read, baseline, tolerance = (
            table.amount(name, values[name]) for values in (end.last, end.baseline, tolerances_mm(self.check))
        )
        return f"{name.removesuffix('_mm')} {read} against a baseline of {baseline} ± {tolerance}"

    def overdue(self, now: float) -> str | None:
        piece = f"check piece, core {self.check.core_id}"
        if not self.ends:
            return f"The {piece}, has no baseline yet. Scan each of its ends."
        if now - max(end.last_at for end in self.ends.values()) > 3600 * self.check.interval_h:
            return f"The {piece}, has not been scanned for over {self.check.interval_h:g} h. Scan it."
        return None


def read_check_piece(data_dir: Path, check: CheckTable) -> CheckPiece:
    """Baselines of another core, or of another version of the measures, do not count. A failure does."""
    path = data_dir / layout.CHECK_PIECE
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise UserError(f"{path} is from a later release. Upgrade coregate; the file is untouched.")
        if (stored["core_id"], stored["measures_version"]) != (check.core_id, table.VERSION):
            return CheckPiece(check, owed=bool(stored["failed"]))
        ends = {int(position): _end(check, **end) for position, end in stored["ends"].items()}
        return CheckPiece(check, ends, bool(stored["owed"]))
    except FileNotFoundError:
        return CheckPiece(check)
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        raise UserError(f"{path} cannot be read. Run `coregate check --new-baseline`.") from None


def write_check_piece(data_dir: Path, piece: CheckPiece) -> None:
    stored = {
        "format": FORMAT,
        "core_id": piece.check.core_id,
        "measures_version": table.VERSION,
        "failed": bool(piece.failures),
        "owed": piece.owed,
        "ends": {position: asdict(end) for position, end in piece.ends.items()},
    }
    write_atomically(data_dir / layout.CHECK_PIECE, json.dumps(stored, indent=1).encode())


def ask_for_reading(data_dir: Path, check: CheckTable) -> None:
    """Holds live production until the piece has been read again."""
    with suppress(UserError):  # a file that cannot be read holds production as it is
        if (piece := read_check_piece(data_dir, check)).ends:
            write_check_piece(data_dir, replace(piece, owed=True))


def retire_baselines(data_dir: Path, check: CheckTable) -> Path | None:
    """Returns their copy. Each end's next reading is then its baseline, and only that clears a failure."""
    path, kept = data_dir / layout.CHECK_PIECE, data_dir / f"check_piece.retired-{time.time_ns()}.json"
    if not path.exists():
        return None
    failed = True  # for all that a damaged file shows
    with suppress(UserError):
        failed = bool(read_check_piece(data_dir, check).failures)
    write_atomically(kept, path.read_bytes())
    write_check_piece(data_dir, CheckPiece(check, owed=failed))
    return kept


def _end(
    check: CheckTable,
    baseline: Mapping[str, float],
    baseline_at: float,
    last: Mapping[str, float],
    last_at: float,
) -> End:
    first, latest = (
        {name: float(values[name]) for name in tolerances_mm(check)} for values in (baseline, last)
    )
    return End(first, float(baseline_at), latest, float(last_at))
