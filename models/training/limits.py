"""Sets the limits on failed captures and strange surfaces, from what the training scans reach."""

from collections.abc import Collection, Iterable

import numpy as np

from firmware_bridge.reasons import Reason
from models.bundle.criteria import Limit
from models.judging.decision import is_complete
from models.measuring.checks import CHECKS, Check, Stage
from models.training.samples import Flags, Samples

_ORDINARY_SHARE = 0.95
# A wave in the board, or a sliver of the track, can be as deep as a faint mark but holds far less. So the
# pits must reach this share of the least worn approved core's volume, or else a volume that few waves have.
_FAINTEST_SHARE, _SURE_TRACK_MM3 = 0.25, 200
_CORES_FOR_SPACING = 3  # one or two may show a half of it


def capture_limits(samples: Samples) -> tuple[Limit, ...]:
    """From all scans, since a sound capture looks the same whatever the core."""
    return tuple(_learn(check, samples) for check in CHECKS if check.stage is Stage.CAPTURE)


def surface_limits(approved: Samples, written: Collection[str]) -> tuple[Limit, ...]:
    """From sound scans of approved cores. A measure with a written limit needs no other."""
    checks = [check for check in CHECKS if check.stage is not Stage.CAPTURE and check.measure not in written]
    limits = [_learn(check, approved) for check in checks]
    # Where the approved cores' marks are too faint to show the jaws' spacing, there is none to keep to.
    if np.count_nonzero(approved.core_size("jaw_spacing_mm")) < _CORES_FOR_SPACING:
        limits = [limit for limit in limits if limit.measure != "jaw_spacing_mm"]
    # A scan with no marks may have the chuck's track out of view, unless unused cores are known to come.
    if least_mm3 := float(approved.core_size("total_volume_mm3").min()):
        limits.insert(0, _marks_needed(least_mm3))
    return tuple(limits)


def within(limits: Iterable[Limit], samples: Samples) -> Flags:
    passed = np.array([is_complete(row.measures) for row in samples.rows], bool)
    for limit in limits:
        passed &= [limit.admits(value) for value in samples[limit.measure].tolist()]
    return passed


def _marks_needed(least_mm3: float) -> Limit:
    return Limit(
        measure="total_volume_mm3",
        side="below",
        limit=round(min(_FAINTEST_SHARE * least_mm3, _SURE_TRACK_MM3), 4),
        reached=least_mm3,
        stage=Stage.SIZE,
        reason=Reason.NO_MARKS.key,
    )


def _learn(check: Check, samples: Samples) -> Limit:
    """A data set has its own failed captures and wrong labels, and they must not loosen a limit.

    So a scan counts only if it would pass the limit that the ordinary scans, of several cores, give.
    """
    sign = 1 if check.side == "above" else -1
    outward = sign * samples[check.measure]
    by_core = np.sort(samples.core_max(outward))
    by_core, outward = by_core[np.isfinite(by_core)], outward[np.isfinite(outward)]
    reached = 0.0
    if outward.size:
        ordinary = min(np.quantile(outward, _ORDINARY_SHARE, method="lower"), by_core[-2:][0])
        reached = sign * outward[outward <= sign * check.limit(sign * ordinary)].max(initial=ordinary)
    return Limit(
        measure=check.measure,
        side=check.side,
        limit=round(check.limit(reached), 4),
        reached=reached,
        stage=check.stage,
        reason=check.reason.key,
    )
