"""The sizes of marks, against shapes whose sizes are known exactly."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from firmware_bridge.geometry import CORE_RIG
from models.measuring.survey import survey
from tests.models.measuring.drawn import (
    ALONG_MM,
    ROUND_MM,
    TURN_MM,
    WAY_MM,
    board,
    box,
    scanned,
    seam,
    turned,
)
from tools.simulator import draw_mill, make_core, resampled, scan_core


def measures_of(relief_mm):
    return survey(scanned(relief_mm + board())).measures


def assert_sizes(measures, depth_mm=1, length_mm=33):
    assert measures["depth_mm"] == approx(depth_mm + 0.03, abs=0.09)  # the floor's grain adds a little
    assert measures["length_mm"] == approx(length_mm, abs=3)


@pytest.mark.parametrize(
    ("pit_mm", "width_mm", "depth_mm", "ridge_mm"),
    [(10, 23, 0.5, 1.5), (30, 24, 1.1, 2.5), (52, 25, 1.7, 3.5), (16, 55, 1, 2)],
)
def test_every_size_of_a_plain_mark(pit_mm, width_mm, depth_mm, ridge_mm):
    surveyed = survey(scanned(box(100, 37, pit_mm, width_mm, depth_mm, ridge_mm)))
    sizes = {
        "depth_mm": depth_mm,
        "mean_depth_mm": depth_mm,
        "length_mm": pit_mm + 8,
        "unbroken_length_mm": pit_mm + 8,
        "pit_length_mm": pit_mm,
        "width_mm": width_mm,
        "ridge_mm": ridge_mm,
        "volume_mm3": pit_mm * width_mm * depth_mm,
        "ridge_volume_mm3": 8 * width_mm * ridge_mm,
        "total_volume_mm3": 4 * pit_mm * width_mm * depth_mm,
        "damaged_share": 4 * (pit_mm + 8) / TURN_MM,
    }
    assert {name: surveyed.measures[name] for name in sizes} == approx(sizes, rel=0.1)
    places = [mark.place for mark in surveyed.marks]
    assert [place.start_mm for place in places] == approx(100 + np.arange(4) * TURN_MM / 4, abs=1.5)
    assert (places[0].left_mm, places[0].right_mm) == approx((37 - width_mm / 2, 37 + width_mm / 2), abs=1.2)


_ON = WAY_MM < 40
_JAWS = {
    "narrow": (box(pit_mm=40, width_mm=3, depth_mm=1.6, ridge_mm=0), 1.6, 40),
    # A tip of 1.2 mm reads the mean of what it covers: 0.3 mm up either flank.
    "v-shaped": (-1.6 * (1 - abs(ALONG_MM) / 2.5).clip(0) * _ON, 1.4, 40),
    "wide and shallow": (box(pit_mm=40, width_mm=58, depth_mm=0.5, ridge_mm=0), 0.5, 40),
    "across the view": (box(width_mm=99), 1, 33),
    "across the view, shallow": (box(pit_mm=55, width_mm=99, depth_mm=0.5, ridge_mm=0), 0.5, 55),
    "across the view, slanted": (-1.0 * ((WAY_MM - 20 - 0.1 * ALONG_MM) % 239.4 < 30), 1, 36),
    "half out of view": (box(middle_mm=12, width_mm=60), 1, 33),
    "slanted": (-1.2 * (abs(ALONG_MM - 0.15 * WAY_MM) < 2.5) * (WAY_MM < 59), 1.2, 59),
    "narrow, deep and aslant": (-3.0 * (abs(ALONG_MM - WAY_MM + 20) < 1.5) * (abs(ALONG_MM) < 12), 3, 26),
    "ribbed": (-1.0 * (np.cos(ALONG_MM * 1.2) > 0) * (abs(ALONG_MM) < 15) * _ON, 1, 40),
    "toothed": (-1.0 * (WAY_MM % 4 < 2.8) * (abs(ALONG_MM) < 15) * _ON, 1, 39),
    "with teeth far apart": (-1.0 * (WAY_MM % 6.3 < 4) * (abs(ALONG_MM) < 15) * (WAY_MM < 42), 1, 42),
    "tapering": (-1.25 * WAY_MM / 50 * (WAY_MM < 50) * (abs(ALONG_MM) < 12), 1.25, 41),
}


@pytest.mark.parametrize("jaw", _JAWS)
def test_any_shape_of_jaw(jaw):
    relief_mm, depth_mm, length_mm = _JAWS[jaw]
    assert_sizes(measures_of(relief_mm + seam()), depth_mm, length_mm)


@settings(max_examples=20)
@given(st.floats(-35, 300), st.floats(15, 59), st.integers(1, 8))
def test_sizes_depend_on_neither_starting_angle_nor_place_nor_jaws(start_mm, middle_mm, jaws):
    assert_sizes(survey(scanned(box(start_mm, middle_mm, jaws=jaws))).measures)


@settings(max_examples=15)
@given(st.floats(12, 50), st.floats(0, 3), st.floats(0, 2), st.floats(-0.05, 0.05))
def test_the_rig_is_taken_out(standoff_mm, run_out_mm, ovality_mm, tilt):
    assert_sizes(survey(scanned(box(), standoff_mm, run_out_mm, ovality_mm, tilt)).measures)


_WALLS = {
    "drifts": 4 * ROUND_MM / TURN_MM,
    "sways": 0.3 * np.sin(ROUND_MM / 11) + 0.5 * np.sin(ROUND_MM / 29),
    "rattles": np.random.default_rng(0).normal(0, 0.06, ROUND_MM.shape),
    "rocks": 0.008 * np.sin(ROUND_MM / 70) * ALONG_MM,
    "is bowed": 0.8 * (ALONG_MM / 37) ** 2,
    "is flared": -0.7 * np.exp((ALONG_MM - 37) / 10),
    "is coarse": board(0.08, 2, seed=1),
    "has a deep seam": seam(0.5, 3),
    "has a raised seam": seam(-0.35, 3, -90),
}


@pytest.mark.parametrize("wall", _WALLS)
def test_the_wall_neither_makes_marks_nor_joins_them(wall):
    measures = measures_of(box() + box(139, pit_mm=15, depth_mm=0.7) + _WALLS[wall])
    assert measures["marks"] == 8
    assert measures["depth_mm"] == approx(
        1, abs=0.25 if wall == "is coarse" else 0.1
    )  # its grain is in the pit too
    assert measures["length_mm"] == approx(33, abs=2.5)
    assert measures_of(_WALLS[wall])["marks"] == 0


@pytest.mark.parametrize(("strip_mm", "length_mm"), [(0.8, 40.8), (3, 20)])
def test_two_pits_are_one_mark_unless_a_strip_of_wall_stands_between_them(strip_mm, length_mm):
    first, second = (box(start_mm, pit_mm=20, ridge_mm=0) for start_mm in (100, 120 + strip_mm))
    assert_sizes(measures_of(first + second), 1, length_mm)


def test_a_thin_blind_stripe_hides_no_more_than_it_covers():
    scan = scanned(box(pit_mm=33, width_mm=5, ridge_mm=0) + board())
    assert_sizes(survey(replace(scan, counts=scan.counts * (abs(ALONG_MM - 0.5) > 0.7))).measures)


def test_a_track_that_is_chewed_all_round_is_one_mark_of_true_depth():
    measures = measures_of(box(pit_mm=72, width_mm=45, depth_mm=0.7, ridge_mm=1, jaws=12))
    assert_sizes(measures, 0.7, TURN_MM)
    assert measures["damaged_share"] == 1


@pytest.mark.parametrize("turns", [0.97, 1, 1.02, 1.08, 1.15])
def test_a_slipping_wheel_neither_shortens_a_mark_nor_counts_one_twice(turns):
    measures = survey(scanned(turned(box(10, pit_mm=42) + board(), turns))).measures
    assert_sizes(measures, 1, 50)
    assert (measures["marks"], measures["turns"]) == approx((4, max(turns, 1)), abs=0.005)


def test_an_image_made_longer_than_a_turn_keeps_its_scale():
    relief_mm = box(-20, pit_mm=42) + board()
    geometry = replace(CORE_RIG, profiles=CORE_RIG.profiles + 300)
    measures = survey(scanned(np.vstack([relief_mm, relief_mm[:300]]), geometry=geometry)).measures
    assert_sizes(measures, 1, 50)
    assert measures["damaged_share"] == approx(200 / TURN_MM, rel=0.04)


def test_a_mark_across_the_scans_ends_is_one_mark():
    (mark,) = survey(scanned(box(start_mm=-12, jaws=1))).marks
    assert (mark.place.start_mm, mark.length_mm) == approx((TURN_MM - 12, 33), abs=1.5)


@pytest.mark.parametrize(("gap_mm", "length_mm"), [(1.5, 67.5), (4, 33)])
def test_only_a_strip_that_a_jaw_could_bear_on_parts_two_marks(gap_mm, length_mm):
    assert_sizes(measures_of(box() + box(133 + gap_mm)), 1, length_mm)


def test_a_floor_that_falls_into_a_shadow_reads_deeper_than_was_seen():
    relief_mm = -2 * WAY_MM / 25 * (WAY_MM < 25) * (abs(ALONG_MM) < 12)
    shadowed, cut_short = scanned(relief_mm), scanned(relief_mm * (WAY_MM < 20))
    shadowed.counts[(relief_mm < 0) & (WAY_MM >= 20)] = 0
    assert survey(cut_short).measures["depth_mm"] + 0.1 < survey(shadowed).measures["depth_mm"] < 2


def test_marks_that_touch_are_one_length_but_two_slips():
    measures = measures_of(box() + box(133, pit_mm=40))
    lengths = [measures[name] for name in ("length_mm", "unbroken_length_mm", "pit_length_mm")]
    assert lengths == approx([81, 48, 40], abs=2.5)


@pytest.mark.parametrize("size", [(64, 800), (120, 1500), (600, 5000)])
def test_sizes_do_not_depend_on_the_resolution(size):
    geometry = resampled(*size)
    assert_sizes(survey(scanned(box(geometry=geometry), geometry=geometry)).measures)


def test_stray_readings_and_scattered_drop_outs_are_ignored():
    relief_mm, rng = box(), np.random.default_rng(0)
    for row, column, rows, columns in rng.integers([0, 0, 1, 1], [*relief_mm.shape, 4, 5], (300, 4)):
        relief_mm[row : row + rows, column : column + columns] += rng.choice([-8, -2, 2, 8])
    scan = scanned(relief_mm)
    assert_sizes(survey(scan).measures)
    scan = scanned(box())
    scan.counts[rng.random(relief_mm.shape) < 0.1] = 0
    assert_sizes(survey(scan).measures)


@pytest.mark.parametrize("off_mm", [-7, -3, 6])
@pytest.mark.parametrize("start_mm", [100, -24])
def test_a_ragged_cluster_of_false_reflections_at_a_pits_edge_is_ignored(off_mm, start_mm):
    relief_mm, rng = box(start_mm), np.random.default_rng(0)
    row = round((start_mm + 24) / CORE_RIG.dy_mm)
    relief_mm[row : row + 5, 90:98] += (rng.random((5, 8)) < 0.8) * rng.normal(off_mm, 0.3, (5, 8))
    measures = measures_of(relief_mm)
    assert_sizes(measures)
    assert measures["ridge_mm"] == approx(2.5, abs=0.1)


@pytest.mark.parametrize(("pit_mm", "width_mm", "slope_mm"), [(2.5, 4, 0.01), (3, 3, 0.01), (3, 4, 0.5)])
def test_a_small_pit_that_lies_mostly_in_its_own_shadow_is_no_stray_reading(pit_mm, width_mm, slope_mm):
    inside_mm = np.minimum(pit_mm / 2 - abs(WAY_MM - 12), width_mm / 2 - abs(ALONG_MM))
    relief_mm = box(depth_mm=0.6, ridge_mm=1) - 2.5 * (inside_mm / slope_mm).clip(0, 1) + board()
    scan, sight_mm = scanned(relief_mm), relief_mm + 1.43 * ROUND_MM
    scan.counts[sight_mm < np.maximum.accumulate(sight_mm)] = 0
    assert survey(scan).measures["depth_mm"] > 3


def test_the_point_of_a_tooth_is_no_stray_reading():
    from_point_mm = np.maximum(abs(WAY_MM % 5 - 2.5), abs(ALONG_MM % 5 - 2.5))
    teeth_mm = -1.6 * (1 - from_point_mm / 2).clip(0) * (WAY_MM < 30) * (abs(ALONG_MM) < 10)
    assert measures_of(teeth_mm)["depth_mm"] == approx(1.3, abs=0.1)  # the mean under the tip


def test_what_is_unseen_neither_parts_a_mark_nor_makes_one():
    scan = scanned(box() + seam() + board())
    scan.counts[((abs(WAY_MM - 12) < 4) | (abs(WAY_MM - 150) < 4))[:, 0]] = 0
    scan.counts[:, ALONG_MM > 22] = 0  # past the core's end
    measures = survey(scan).measures
    assert_sizes(measures)
    assert measures["marks"] == 4


def test_waves_in_the_board_neither_deepen_nor_lengthen_a_mark():
    waves_mm = 0.3 * np.sin(ROUND_MM / 7) * np.cos(ALONG_MM / 14)
    measures = measures_of(box(width_mm=8) + waves_mm + board())
    assert measures["marks"] == 4
    assert_sizes(measures)


@pytest.mark.parametrize("start_mm", [-30, 20, 100, 170])
def test_marks_across_the_view_may_cover_most_of_the_turn(start_mm):
    pits_mm = box(start_mm, pit_mm=90, width_mm=99, depth_mm=0.6, ridge_mm=0.8)
    pits_mm += box(start_mm + 108, pit_mm=100, width_mm=99, depth_mm=0.4, ridge_mm=0.8)
    measures = measures_of(pits_mm + board())
    assert measures["length_mm"] == approx(108, abs=2)
    assert measures["damaged_share"] == approx(4 * (98 + 108) / TURN_MM, abs=0.03)


def test_a_faint_track_that_is_chewed_nearly_all_round_is_not_taken_for_waves():
    measures = measures_of(box(pit_mm=200, width_mm=40, depth_mm=0.32, ridge_mm=0) + board(0.05))
    assert measures["length_mm"] == approx(200, abs=3)


@pytest.mark.parametrize("overlap_mm", [4, 7, 10])
def test_a_turn_that_overruns_a_little_does_not_lengthen_the_mark_at_its_ends(overlap_mm):
    measures = measures_of(turned(box(-12) + board(0.05), 1 + overlap_mm / TURN_MM))
    assert measures["length_mm"] == approx(33, abs=1.5)


@pytest.mark.parametrize("drop_mm", [9, 15])
def test_the_rig_behind_the_cores_end_is_no_damage(drop_mm):
    past_the_end = 26 + 1.5 * np.sin(ROUND_MM / 150) < ALONG_MM
    measures = measures_of(box() - drop_mm * past_the_end)
    assert_sizes(measures)
    assert measures["view_mm"] == approx(63, abs=2)


@pytest.mark.parametrize("share", [0.15, 0.7])
def test_a_piece_broken_out_of_the_cores_end_is_no_background(share):
    broken = (ALONG_MM > 31) & (share * TURN_MM > ROUND_MM + 100)
    assert measures_of(box() - 9 * broken)["depth_mm"] > 8


@pytest.mark.parametrize("start_mm", [185, 200, 230])
def test_a_floor_between_old_ridges_is_no_wall_at_the_scans_end(start_mm):
    chain_mm = sum(
        box(start_mm + 30 * use, pit_mm=22, width_mm=99, depth_mm=0.4, ridge_mm=0.5) for use in range(5)
    )
    assert measures_of(chain_mm + board())["damaged_share"] == approx(4 * 150 / TURN_MM, abs=0.01)


def test_a_ribbed_jaw_does_not_hide_the_seam():
    mill = draw_mill(4011)
    core = make_core(mill, False, 1_000_055)
    ribbed, unused = (survey(scan_core(each, mill.rig, 0)).relief for each in (core, replace(core, marks=())))
    assert np.abs(ribbed.seam_mm).sum() == approx(np.abs(unused.seam_mm).sum(), rel=0.3)


def test_a_dent_with_no_edge_reads_within_a_tenth_though_its_flanks_pass_for_wall():
    dent_mm = -0.7 * np.sin(np.pi * WAY_MM / 60) ** 2 * (WAY_MM < 60) * np.exp(-((ALONG_MM / 15) ** 2))
    measures = measures_of(dent_mm + seam())
    assert measures["depth_mm"] == approx(0.7, abs=0.1)
    assert measures["length_mm"] == approx(36, abs=3)


def test_waves_on_an_unused_core_are_no_marks():
    waves_mm = 0.27 * np.sin(ROUND_MM / 6) * np.cos(ALONG_MM / 10)
    assert measures_of(waves_mm)["marks"] == 0


def test_a_low_ridge_is_no_wave_that_would_hide_a_long_shallow_pit():
    soft_mm = -0.38 * (np.minimum(WAY_MM - 50, 200 - WAY_MM) / 15).clip(0, 1) * (abs(ALONG_MM) < 12)
    measures = measures_of(box(depth_mm=0.7, ridge_mm=0.3, pit_mm=20) + soft_mm)
    assert 130 <= measures["pit_length_mm"] < 137  # it passes 0.25 mm for 130, and its ends are soft


def test_a_shallow_pit_with_a_low_ridge_has_its_whole_volume():
    measures = measures_of(box(pit_mm=60, depth_mm=0.45, ridge_mm=0.4))
    assert measures["total_volume_mm3"] == approx(4 * 60 * 24 * 0.45, rel=0.08)


def test_a_gouge_goes_on_where_the_seam_runs_along_it():
    mill = draw_mill(247)
    core = make_core(mill, False, 3)
    for turn in range(5):
        assert survey(scan_core(core, mill.rig, turn)).measures["length_mm"] > core.truth.length_mm - 3
