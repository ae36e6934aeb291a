"""Each fault must fail the check that is meant for it, with limits learnt from a few sound cores."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from models.measuring.checks import CHECKS
from models.measuring.survey import survey
from tests.models.measuring.drawn import ALONG_MM, ROUND_MM, board, box, scanned, seam, turned

_EVEN = np.linspace(0, 1, len(ROUND_MM), endpoint=False)
_SPOT_MM = 220  # between the first two marks, from the scan's start


def core(seed=0):
    return box(100 + 7 * seed, depth_mm=1 - seed / 20) + seam() + board(seed=seed)


def patch(radius_mm, at_mm=_SPOT_MM, aside_mm=0):
    return np.hypot(ROUND_MM + 100 - at_mm, ALONG_MM - aside_mm) < radius_mm


def lit(brightness):
    """A brightness of 0 gives no reading."""
    scan = scanned(core())
    intensity = (scan.intensity * brightness).astype(np.uint8)
    return replace(scan, counts=scan.counts * (intensity > 0), intensity=intensity)


@cache
def limits():
    sound = [survey(scanned(core(seed))).measures for seed in range(1, 5)]
    return [
        (check, check.limit((max if check.side == "above" else min)(each[check.measure] for each in sound)))
        for check in CHECKS
    ]


def failed(surveyed):
    values = surveyed.measures
    return {
        check.measure
        for check, limit in limits()
        if (values[check.measure] > limit if check.side == "above" else values[check.measure] < limit)
    }


_FAULTS = {
    "standoff_mm": lambda: scanned(core(), standoff_mm=35),
    "clearance_mm": lambda: scanned(core(), standoff_mm=1.8),
    "blank_mm": lambda: lit(ROUND_MM < 800),
    "missing_share": lambda: lit(board() > -0.04),
    "intensity": lambda: lit(0.5),
    "blind_mm": lambda: lit(abs(ALONG_MM) > 3),
    "view_mm": lambda: lit(ALONG_MM < 25),
    "stalled_mm": lambda: scanned(turned(core(), _EVEN - (_EVEN - 0.2).clip(0, 0.06))),
    "retraced_share": lambda: scanned(turned(core(), _EVEN - 2 * (_EVEN - 0.23).clip(0, 0.03))),
    "turns": lambda: scanned(turned(core(), 1.25)),
    "grain_mm": lambda: scanned(turned(board(), 0.8)),
    "even_pace_share": lambda: scanned(turned(core(), _EVEN + 1.2 * (_EVEN - 0.4).clip(0, 0.3))),
    "end_step_mm": lambda: scanned(core() + _EVEN[:, None]),
    "out_of_round_mm": lambda: scanned(core(), ovality_mm=3),
    "waviness_mm": lambda: scanned(core() + 1.5 * np.exp(-(((ROUND_MM - 120) / 30) ** 2))),
    "flare_mm": lambda: scanned(core() - 2 * (ALONG_MM / 37).clip(0) ** 2),
    "texture_mm": lambda: scanned(core() + board(0.12, seed=9)),
    "darkest_patch_share": lambda: lit(1 - 0.5 * patch(3, 112)),
    "brightest_patch_share": lambda: lit(1 + 0.6 * patch(3, 112)),
    "stain_share": lambda: lit(1 - 0.12 * patch(12)),
    "glare_mm2": lambda: lit(1 + 1.5 * (patch(7) & (abs(ALONG_MM) < 0.4))),
    "cut_off_share": lambda: scanned(box(middle_mm=2) + board()),
    "floor_mm": lambda: scanned(core() - (6 - 2 * abs(ALONG_MM)).clip(0) * patch(9, 112), standoff_mm=4),
    "unseen_mm2": lambda: lit(~patch(6)),
    "crack_mm": lambda: lit((abs(ROUND_MM - 120 - ALONG_MM) > 0.4) | (abs(ALONG_MM) > 10)),
    "split_mm": lambda: lit(abs(ROUND_MM - 120 - 3 * np.sin(ALONG_MM / 6)) > 1.2),
    "break_mm": lambda: scanned(core() + box(_SPOT_MM, pit_mm=4, width_mm=60, ridge_mm=0, jaws=1)),
    "lone_damage_mm": lambda: scanned(core() - patch(4, aside_mm=25)),
    "lone_rise_mm": lambda: scanned(core() + 1.5 * patch(4, 129)),
    "pitless_rise_mm": lambda: scanned(core() + 1.5 * patch(4)),
    # The image is full one jaw too soon, so the marks still fall evenly.
    "jaw_spacing_mm": lambda: scanned(turned(core(), 0.75)),
    "damaged_share": lambda: scanned(box(jaws=16) + board()),
    # Marks right across the view, each of which starts where the last one stopped.
    "ridge_share": lambda: scanned(box(pit_mm=52, width_mm=99, ridge_mm=0.5, jaws=16) + board()),
    "depth_mm": lambda: scanned(box(depth_mm=2.5) + board()),
    "pit_length_mm": lambda: scanned(box(pit_mm=90) + board()),
}


def test_a_sound_core_passes_and_every_check_is_tried():
    assert not failed(survey(scanned(core())))
    assert set(_FAULTS) == {check.measure for check in CHECKS}


@pytest.mark.parametrize("measure", _FAULTS)
def test_each_fault_fails_its_check(measure):
    assert measure in failed(survey(_FAULTS[measure]()))


@pytest.mark.parametrize(
    "measure",
    [
        "stalled_mm",
        "retraced_share",
        "stain_share",
        "glare_mm2",
        "unseen_mm2",
        "crack_mm",
        "split_mm",
        "lone_damage_mm",
        "pitless_rise_mm",
    ],
)
def test_a_fault_is_placed_where_it_lies(measure):
    place = survey(_FAULTS[measure]()).places[measure]
    assert _SPOT_MM - 45 < place.start_mm < _SPOT_MM + 10
    assert _SPOT_MM - 10 < place.end_mm < _SPOT_MM + 45


@pytest.mark.parametrize("turned_share", [0, 0.05, 0.3])
def test_a_core_that_stands_still_for_most_of_the_scan_is_not_taken_for_the_sensors_stripes(turned_share):
    stood = survey(scanned(turned(core(), _EVEN.clip(0, turned_share))))
    assert failed(stood) & {"stalled_mm", "even_pace_share"}


_FAINT_GRAIN_FAULTS = {
    "stalled_mm": _EVEN - (_EVEN - 0.2).clip(0, 0.2),
    "retraced_share": _EVEN - 2 * (_EVEN - 0.23).clip(0, 0.12),
}


@pytest.mark.parametrize("measure", _FAINT_GRAIN_FAULTS)
def test_a_long_stall_or_way_back_shows_on_grain_that_is_fainter_than_the_noise(measure):
    assert measure in failed(survey(scanned(turned(box() + board(0.011), _FAINT_GRAIN_FAULTS[measure]))))


def test_lines_that_a_jaw_scored_are_no_stall():
    scored = box(pit_mm=70, width_mm=40, ridge_mm=0) * (1 + 0.2 * np.cos(1.5 * ALONG_MM))
    assert survey(scanned(scored + board())).measures["stalled_mm"] < 15


def test_a_sliver_of_the_track_at_the_views_edge_is_not_the_track():
    corners_mm = box(middle_mm=-8, pit_mm=3, ridge_mm=0, jaws=2)
    assert "cut_off_share" in failed(survey(scanned(corners_mm + board())))


def test_a_crack_is_not_taken_for_the_shadow_of_its_own_lip():
    beyond_mm = np.where(abs(ALONG_MM) < 20, ROUND_MM - 120 - ALONG_MM / 2, np.inf)
    scan = scanned(core() + 0.7 * ((beyond_mm > 0) & (beyond_mm < 4)))
    cracked = replace(scan, counts=scan.counts * (abs(beyond_mm) > 0.4))
    assert survey(cracked).measures["crack_mm"] == pytest.approx(40, abs=3)


def test_no_training_loosens_a_bound():
    bounded = {check.measure: check for check in CHECKS if check.bound is not None}
    assert (bounded["clearance_mm"].limit(0.1), bounded["blank_mm"].limit(500)) == (1, 40)
