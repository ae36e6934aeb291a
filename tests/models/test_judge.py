import json
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firmware_bridge.reasons import Reason
from firmware_bridge.scan import Scan
from models import batch
from models.bundle.file import BundleError, parse_bundle
from models.judge import Judge, without_bundle
from models.measuring.survey import survey
from tests.bundles import MILL, bad_scan, core_scan, good_scan, resigned, trained_bundle
from tests.models.measuring.drawn import ALONG_MM, WAY_MM, board, box, scanned
from tools.simulator import STRANGE, Core, Rig, make_core, resampled, scan_core


@cache
def judge():
    return Judge(parse_bundle(trained_bundle()))


def without(scan, lost):
    return Scan(scan.geometry, scan.counts * ~lost, scan.intensity * ~lost)


@pytest.mark.parametrize(
    "rig", [Rig(), Rig(standoff_mm=3, shift_mm=5, tilt_deg=1)], ids=["as trained", "remounted"]
)
def test_fresh_cores_get_their_labels(rig):
    cores = [make_core(MILL, seed % 2 == 0, seed) for seed in range(1000, 1040)]
    approved = [core.good for core in cores if judge().judge(scan_core(core, rig, 0)).approved]
    assert all(approved)
    assert len(approved) >= 19


def test_more_depth_never_raises_the_score():
    scores = [judge().judge(core_scan(depth_mm, 0)).score for depth_mm in np.arange(0.5, 1.75, 0.1)]
    assert scores == sorted(scores, reverse=True)
    assert len(set(scores)) > 5


@pytest.mark.parametrize("kind", STRANGE)
def test_strange_surfaces_and_failed_captures_are_discarded(kind):
    reasons = {judge().judge(STRANGE[kind](MILL, Rig(), seed)).reason for seed in range(3)}
    assert not reasons & {Reason.APPROVED, Reason.INTERNAL_ERROR}


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("no_core", Reason.NO_CORE),
        ("unfinished_turn", Reason.TURN_INCOMPLETE),
        ("stalled_turn", Reason.TURN_STALLED),
        ("dirty_window", Reason.DIRTY_WINDOW),
        ("lifted_ply", Reason.UNFAMILIAR_SURFACE),
    ],
)
def test_each_kind_of_failure_has_its_own_reason(kind, reason):
    judgements = (judge().judge(STRANGE[kind](MILL, Rig(), seed)) for seed in range(3))
    judgement = next((each for each in judgements if each.reason is reason), None)
    assert judgement, "in none of three scans"
    assert "missing_share" in judgement.measures
    json.dumps(judgement.as_json(), allow_nan=False)


def test_even_a_short_stretch_of_one_repeated_profile_is_a_stall():
    scan = core_scan(0.65, 0)
    scan.counts[1000:1100] = scan.counts[1000]
    assert judge().judge(scan).reason is Reason.TURN_STALLED


@pytest.mark.parametrize(
    ("rows", "columns", "height_mm"),
    [(slice(None), slice(20, 28), -1.0), (slice(10, 40), slice(80, 110), 6.5)],
    ids=["a groove right round", "a block in a pit"],
)
def test_what_the_repeating_marks_could_hide_is_condemned(rows, columns, height_mm):
    relief_mm = box(0, depth_mm=0.8, pit_mm=28) + board()
    assert judge().judge(scanned(relief_mm)).approved
    relief_mm[rows, columns] += height_mm
    assert judge().judge(scanned(relief_mm)).reason.condemns


@settings(max_examples=30)
@given(
    st.floats(1.2, 1.7),
    st.floats(0.1, 2.2),
    st.sampled_from([0.3, 0.6, 0.9, 1]),
    st.booleans(),
    st.integers(0, 99),
)
def test_losing_the_deepest_pixels_never_turns_a_discard_into_an_approval(
    depth_mm, past_mm, share, ridges, seed
):
    scan = core_scan(depth_mm, seed)
    heights_mm = scan.counts * scan.geometry.dz_mm
    left, right = (np.median(heights_mm[:, side], axis=1) for side in (slice(15, 35), slice(-35, -15)))
    relief_mm = heights_mm - left[:, None] - np.outer(right - left, (np.arange(192) - 25) / 142)
    lost = (abs(relief_mm) if ridges else -relief_mm) > past_mm
    lost &= np.random.default_rng(seed).random(lost.shape) < share
    assert judge().judge(scan).reason is Reason.WORN
    assert not judge().judge(without(scan, lost)).approved


def test_another_geometry_is_not_judged():
    scan = scan_core(make_core(MILL, True, 0), Rig(resampled(96, 1200)), 0)
    assert judge().judge(scan).reason is Reason.WRONG_GEOMETRY


def test_an_unforeseen_error_discards(monkeypatch):
    monkeypatch.setattr("models.judge.survey", lambda scan: 1 / 0)
    assert judge().judge(core_scan(0.65, 0)).reason is Reason.INTERNAL_ERROR


def test_the_self_test_notices_other_scores():
    vectors = json.loads(judge().bundle.payload["vectors.json"])
    vectors["scores"][3] += 0.01
    changed = resigned(trained_bundle(), payload={"vectors.json": json.dumps(vectors).encode()})
    with pytest.raises(BundleError, match="other scores"):
        Judge(parse_bundle(changed))


def test_a_large_batch_is_judged_in_order_and_as_single_files_are(tmp_path):
    files = [tmp_path / f"{number}.png" for number in range(5)]
    for file, data in zip(files, [good_scan(), bad_scan(), good_scan()[:5000], good_scan(1)], strict=False):
        file.write_bytes(data)
    judgements = list(batch.judge_files(judge().bundle, files))
    assert [each.reason.key for each in judgements] == [
        "approved",
        "worn",
        "file_cut",
        "approved",
        "file_unreadable",
    ]
    assert judgements == [judge().judge_file(file) for file in files]


def test_a_discard_gives_its_limit():
    judgement = judge().judge(core_scan(1.6, 0))
    assert (judgement.reason, judgement.score < judgement.threshold) == (Reason.WORN, True)
    breach = judgement.as_json()["breach"]
    assert breach["value"] == judgement.measures[breach["measure"]] > breach["limit"]
    assert judgement.detail.endswith(f"{breach['value']:.2f} mm, and the limit is {breach['limit']:.2f} mm")


def test_a_wall_with_no_marks_in_view_says_just_that():
    judgement = judge().judge(scan_core(Core(True, (), MILL.shape, 1), Rig(), 0))
    assert (judgement.reason, judgement.score) == (Reason.NO_MARKS, None)


def test_a_mark_too_small_to_tell_from_a_wave_gives_its_volume_and_the_limit():
    judgement = judge().judge(core_scan(0.4, 0, length_mm=10))
    assert judgement.reason is Reason.NO_MARKS
    value, limit = judgement.breach.value, judgement.breach.limit
    assert f"Volume of all pits {value:.1f} mm³, and the lower limit is {limit:.0f} mm³" in judgement.detail


def test_a_pit_that_leaves_the_range_is_refused_also_with_no_bundle():
    gouge_mm = -(6 - 2 * abs(ALONG_MM)).clip(0) * (WAY_MM < 30)
    judgement = without_bundle(survey(scanned(gouge_mm + board(), standoff_mm=4)))
    assert (judgement.reason, judgement.breach.measure) == (Reason.OUT_OF_RANGE, "floor_mm")


def test_with_no_bundle_a_capture_is_checked_as_far_as_it_can_be():
    assert without_bundle(survey(core_scan(1.6, 0))) is None
    for kind, reason in ("no_core", Reason.NO_CORE), ("unfinished_turn", Reason.TURN_INCOMPLETE):
        assert without_bundle(survey(STRANGE[kind](MILL, Rig(), 0))).reason is reason


def test_the_self_test_notices_other_measuring_code():
    vectors = json.loads(judge().bundle.payload["vectors.json"])
    vectors["probe_measures"]["depth_mm"] *= 1.05
    changed = resigned(trained_bundle(), payload={"vectors.json": json.dumps(vectors).encode()})
    with pytest.raises(BundleError, match="other depth_mm"):
        Judge(parse_bundle(changed))


def test_a_bundle_is_judged_by_its_own_checks_however_the_release_lists_them():
    limits = judge().bundle.manifest.limits
    own = limits[0].model_copy(update={"measure": "width_mm", "side": "above", "limit": 5})
    other = Judge(parse_bundle(resigned(trained_bundle(), limits=[*limits[:1:-1], own])))
    assert other.judge(core_scan(0.65, 0)).breach.measure == "width_mm"


@pytest.mark.parametrize("change", [{"measure": "smell"}, {"reason": "approved"}])
def test_a_check_that_cannot_discard_is_refused(change):
    limit = judge().bundle.manifest.limits[0].model_dump() | change
    with pytest.raises(BundleError, match=r"smell|limits\.0\.reason"):
        Judge(parse_bundle(resigned(trained_bundle(), limits=[limit])))
