"""The daemon's side of the check piece: taking its readings, and stopping production when one fails."""

import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from edge.history.reader import open_journal
from edge.station import check_piece, layout
from edge.station.check_piece import CheckPiece, tolerances_mm
from edge.station.settings import CheckTable
from firmware_bridge.errors import UserError
from firmware_bridge.reasons import Reason, Refusal
from models.judging.judgement import Breach, Judgement


class CheckWatch:
    def __init__(self, data_dir: Path, check: CheckTable) -> None:
        self.core_id = check.core_id
        self._data_dir = data_dir
        self._piece = CheckPiece(check)
        self._unreadable: str | None = None
        self._unsaved = False
        self.refresh()
        last_at = max((end.last_at for end in self._piece.ends.values()), default=0)
        if (
            not self.failure and _failed_at(data_dir, check.core_id) > last_at
        ):  # the file was lost, or the disk was full
            self._piece, self._unsaved = replace(self._piece, owed=True), True

    @property
    def failure(self) -> Refusal | None:
        """Baselines that cannot be read may have held one."""
        detail = self._unreadable or self._piece.fault
        return Refusal(Reason.CHECK_FAILED, detail) if detail else None

    @property
    def warnings(self) -> dict[str, str]:
        overdue = None if self._unreadable else self._piece.overdue(time.time())
        return {"check overdue" if self._piece.ends else "no baseline": overdue} if overdue else {}

    def has_baseline(self, position: int) -> bool:
        return position in self._piece.ends

    def refresh(self) -> None:
        """Saves what a full disk kept back or someone deleted, or else sees whether it has been retired."""
        deleted = not os.path.lexists(self._data_dir / layout.CHECK_PIECE)
        if deleted and self._unreadable:
            self._piece, self._unreadable = CheckPiece(self._piece.check, owed=True), None
        if self._unsaved or (deleted and (self._piece.ends or self._piece.owed)):
            with suppress(OSError):
                check_piece.write_check_piece(self._data_dir, self._piece)
                self._unsaved = False
            return
        try:
            self._piece = check_piece.read_check_piece(self._data_dir, self._piece.check)
        except UserError as error:
            self._unreadable = str(error)
        else:
            self._unreadable = None

    def assess(self, position: int, judgement: Judgement) -> Judgement:
        """Of a sound scan. It changes nothing, since the scan may yet turn out to be another core's."""
        self.refresh()
        piece = self._piece.after(position, judgement.measures, time.time())
        reading = Judgement(Reason.CHECK_PIECE, "", measures=judgement.measures)
        if self._unreadable or position not in piece.ends:
            return replace(reading, detail="Check piece: no baseline is set until the failed check is mended")
        if position not in self._piece.ends:
            return replace(reading, detail=f"Check piece: this reading is the baseline of end {position}")
        end, tolerances = piece.ends[position], tolerances_mm(piece.check)
        readings = "; ".join(piece.deviation(end, name) for name in tolerances)
        for name in piece.out_of_tolerance(end):
            side = 1 if end.last[name] > end.baseline[name] else -1
            breach = Breach(name, end.last[name], end.baseline[name] + side * tolerances[name])
            return replace(reading, detail=f"Check piece out of tolerance: {readings}", breach=breach)
        return replace(reading, detail=f"Check piece within tolerance: {readings}")

    def accept(self, position: int, reading: Judgement) -> None:
        if not self._unreadable:
            if not self._piece.ends:  # the file may hold another core's baselines
                with suppress(OSError):
                    check_piece.retire_baselines(self._data_dir, self._piece.check)
            self._piece, self._unsaved = self._piece.after(position, reading.measures, time.time()), True
            self.refresh()


def _failed_at(data_dir: Path, core_id: int) -> float:
    """When the journal's last reading was taken, if it was out of tolerance. Otherwise 0."""
    query = "SELECT at, breach FROM inspections WHERE core_id = ? AND reason = ? ORDER BY id DESC LIMIT 1"
    with suppress(UserError), open_journal(data_dir) as journal:
        for at, breach in journal.rows(query, [core_id, Reason.CHECK_PIECE.key]):
            return float(at) if breach else 0
    return 0
