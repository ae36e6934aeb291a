"""The form of the wall itself, which a crushed, flared or swollen core has lost."""

import numpy as np

from models.measuring.places import Reading
from models.measuring.relief import Relief

_BEND_MM = 30.0  # longer than the board's own waves, and shorter than its ovality


def form_readings(relief: Relief) -> dict[str, Reading]:
    cells = relief.cells
    in_view = np.flatnonzero(cells.in_view)
    level_mm, shape_mm = relief.wall.heights_mm[:, in_view[len(in_view) // 2]], relief.wall.shape_mm[in_view]
    lag = min(cells.rows.cells(_BEND_MM), len(level_mm) // 16)
    bend_mm = np.abs(level_mm[lag:-lag] - (level_mm[: -2 * lag] + level_mm[2 * lag :]) / 2)
    worst = int(bend_mm.argmax())
    chord_mm = shape_mm[0] + (shape_mm[-1] - shape_mm[0]) * (in_view - in_view[0]) / (
        in_view[-1] - in_view[0]
    )
    return {
        "out_of_round_mm": Reading(float(np.ptp(level_mm))),
        "waviness_mm": Reading(float(bend_mm[worst]), cells.place(range(worst, worst + 2 * lag))),
        "flare_mm": Reading(float(np.ptp(shape_mm - chord_mm))),
        "texture_mm": Reading(relief.damage.texture_mm),
    }
