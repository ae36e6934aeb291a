from dataclasses import replace
from functools import cache
from itertools import combinations

import pytest

from firmware_bridge.registers import SameSurface
from models.fingerprint import compare, find_twins, fingerprint_of
from models.fingerprint.matching import SAME_EVIDENCE, evidence
from models.measuring.survey import survey
from tools.simulator import MILLS, STRANGE, Core, Mark, draw_mill, make_core, resampled, scan_core, spliced
from tools.simulator.marks import Shape

MILL = MILLS["either"].with_diameter(150)
BY_HAND = replace(MILL.rig, unevenness=0.04, slip=0.01, drift_mm=2, creep_mm=3, play_mm=3, stripes_mm=0.05)


def print_of(scan):
    return fingerprint_of(scan, survey(scan))


@cache
def turned(core=0, turn=0, end=0):
    return print_of(scan_core(make_core(MILL, core % 2 == 0, core), BY_HAND, turn, end))


@pytest.mark.parametrize("draw", range(200, 210))
def test_in_any_mill_a_repeat_is_the_same_and_the_next_core_is_another(draw):
    mill = draw_mill(draw)
    one, other = (make_core(mill, True, seed) for seed in range(2))
    first, again, next_core = (
        print_of(scan_core(core, mill.rig, turn)) for core, turn in ((one, 0), (one, 1), (other, 0))
    )
    assert compare(first, again) is compare(again, first) is SameSurface.SAME
    assert compare(first, next_core) is SameSurface.OTHER


@pytest.mark.parametrize("draw, seed", [(1009, 23), (1019, 18), (1029, 3)])
def test_a_core_that_is_chewed_nearly_all_round_matches_itself_and_not_its_like(draw, seed):
    mill = draw_mill(draw)
    core = make_core(mill, seed % 2 == 0, seed)
    same_marks = replace(core, seed=core.seed + 1)
    first, again, other = (
        print_of(scan_core(each, mill.rig, turn)) for each, turn in ((core, 0), (core, 1), (same_marks, 1))
    )
    assert compare(first, again) is SameSurface.SAME
    assert compare(first, other) is SameSurface.OTHER


def test_the_other_end_is_another_surface():
    assert compare(turned(), turned(turn=1)) is SameSurface.SAME
    assert compare(turned(), turned(end=1)) is SameSurface.OTHER


def test_a_scan_of_115_percent_of_a_turn_matches_one_of_97():
    core, geometry = make_core(MILL, True, 0), MILL.rig.geometry
    paced = (replace(MILL.rig, geometry=replace(geometry, dy_mm=geometry.dy_mm * n)) for n in (0.97, 1.15))
    short, long = (
        print_of(replace(scan_core(core, rig, n), geometry=geometry)) for n, rig in enumerate(paced)
    )
    assert compare(short, long) is compare(long, short) is SameSurface.SAME


def test_the_same_marks_seam_and_stripes_on_smooth_board_are_no_match():
    board = replace(MILL.board, roughness_mm=0.005, mottle=0.005, seam_depth_mm=0.5)
    rig = replace(MILL.rig, noise_mm=0.005, stripes_mm=0.1)
    marks = tuple(Mark(jaw / 6, 0, 24, 40, 1.2, 2) for jaw in range(6))
    prints = [print_of(scan_core(Core(True, marks, MILL.shape, seed, board), rig, 0)) for seed in range(4)]
    assert SameSurface.SAME not in {compare(*pair) for pair in combinations(prints, 2)}


@pytest.mark.parametrize("seeds", [(0, 4), (15, 38), (35, 74)])
def test_the_rims_of_the_same_shallow_marks_all_round_give_little_evidence(seeds):
    """Of 4,950 pairs, these come nearest to a match if the wall is used right up to the marks."""
    board = replace(MILL.board, roughness_mm=0.005, mottle=0.005)
    rig = replace(MILL.rig, noise_mm=0.005)
    marks = tuple(Mark(jaw / 12, 0, 54, 31, 0.5, 2) for jaw in range(12))
    prints = (print_of(scan_core(Core(True, marks, Shape.RIBBED, seed, board), rig, seed)) for seed in seeds)
    assert evidence(*prints).throughout < SAME_EVIDENCE / 2


def test_chance_gives_no_more_evidence_than_the_threshold_assumes():
    ratios = [
        10 ** evidence(turned(one), turned(other)).anywhere for one, other in combinations(range(10), 2)
    ]
    assert sum(ratios) / len(ratios) < 1


@pytest.mark.parametrize("turns", [0.97, 1.15])
@pytest.mark.parametrize("seed", range(3))
def test_a_spliced_image_belongs_to_the_core_that_gave_most_of_it(turns, seed):
    geometry = MILL.rig.geometry
    rig = replace(MILL.rig, geometry=replace(geometry, profiles=round(turns * geometry.profiles)))
    most, rest = (
        [scan_core(make_core(MILL, good, seed), rig, n) for n in range(2)] for good in (True, False)
    )
    splice, most, rest = map(print_of, (spliced(most[0], rest[0]), most[1], rest[1]))
    assert SameSurface.OTHER not in {compare(splice, most), compare(most, splice)}
    assert SameSurface.SAME not in {compare(splice, rest), compare(rest, splice)}


def test_relief_alone_is_enough():
    scans = [scan_core(make_core(MILL, True, 0), MILL.rig, turn) for turn in range(2)]
    unlit = [print_of(replace(scan, intensity=scan.intensity.clip(0, 1))) for scan in scans]
    assert compare(*unlit) is SameSurface.SAME


def test_no_wall_or_another_geometry_is_unsure():
    empty = print_of(STRANGE["no_core"](MILL, MILL.rig, 0))
    coarser = replace(MILL.rig, geometry=resampled(96, 600, MILL.rig.geometry))
    other_job = print_of(scan_core(make_core(MILL, True, 0), coarser, 0))
    assert empty is None and other_job
    assert {compare(empty, empty), compare(turned(), empty), compare(turned(), other_job)} == {
        SameSurface.UNSURE
    }


def test_twins_are_found_among_other_cores():
    prints = [*map(turned, range(10)), None, turned(7, turn=1), turned(2, turn=1), turned(3, end=1)]
    assert find_twins(prints) == [(2, 12), (7, 11)]
    assert find_twins([]) == find_twins([turned()]) == []
