"""How sound the capture was, whatever the state of the core."""

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.grain import grain_readings
from models.measuring.grid import longest_run, quantile
from models.measuring.places import Reading
from models.measuring.relief import Relief
from models.measuring.turn import Turn


def rig_readings(scan: Scan) -> dict[str, Reading]:
    """`standoff_mm` is the wall's height in the sensor's own coordinates: it falls as the gap widens."""
    readings = {"missing_share": Reading(1 - int(np.count_nonzero(scan.counts)) / scan.counts.size)}
    counts, intensity = scan.counts[::48].copy(), scan.intensity[::48].copy()
    if (seen := counts > 0).any():
        readings["intensity"] = Reading(float(intensity[seen].mean()))
        readings["standoff_mm"] = Reading(
            scan.geometry.z0_mm + quantile(counts[seen].astype(np.float32)) * scan.geometry.dz_mm
        )
    return readings


def capture_readings(scan: Scan, relief: Relief, turn: Turn) -> dict[str, Reading]:
    cells, dy_mm, dx_mm = relief.cells, relief.cells.rows.cell_mm, relief.cells.columns.cell_mm
    in_view, every_row = np.flatnonzero(cells.in_view), range(len(cells.taken))
    wall_mm = relief.wall.heights_mm[:, in_view[[0, len(in_view) // 2, -1]]]
    blind = ~cells.in_view
    blind[: in_view[0]] = blind[in_view[-1] :] = False
    stripe, blank = longest_run(blind), longest_run(~cells.taken)
    turning = range(turn.turning_point - 10, turn.turning_point + 10)
    return grain_readings(scan, cells) | {
        "clearance_mm": Reading(float(wall_mm.min())),
        "view_mm": Reading(len(in_view) * dx_mm),
        "blind_mm": Reading(int(np.count_nonzero(blind)) * dx_mm, cells.place(every_row, stripe)),
        "blank_mm": Reading(len(blank) * dy_mm, cells.place(blank)),
        "turns": Reading(len(every_row) / turn.rows),
        # A whole turn ends at the height at which it began.
        "end_step_mm": Reading(abs(float(wall_mm[turn.rows - 1, 1] - wall_mm[0, 1]))),
        "stalled_mm": Reading(len(turn.stalled) * dy_mm, cells.place(turn.stalled)),
        "retraced_share": Reading(turn.mirrored_share, cells.place(turning)),
    }
