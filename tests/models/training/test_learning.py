from dataclasses import replace

import numpy as np
import onnx
import pytest

from firmware_bridge.reasons import Reason
from models.bundle.go_live import Policy, standing
from models.judge import Judge
from models.training.classifiers import METHODS
from models.training.fitting import fit
from models.training.samples import Samples
from models.training.validation import cross_validate, folds
from tests.models.training.measured import RULES, changed, mill, template, trained


def judged(training_set, fresh):
    fitted = fit(training_set, written={}, from_labels=True)
    return fitted.judge(fresh, fitted.classifier(METHODS[0]))


@pytest.mark.parametrize("rule", RULES)
def test_forty_cores_teach_the_mills_rule(rule):
    fresh = mill(rule, cores=400, scans=1, seed=1)
    approved = np.array([each.approved for each in judged(mill(rule, cores=40), fresh)])
    assert approved[fresh.bad].mean() <= 0.01
    assert approved[fresh.good].mean() >= 0.9


def test_a_limit_lies_in_the_gap_nearer_the_good_cores():
    limit, *_ = fit(mill(cores=40), {}, True).criteria.wear_limits
    assert (limit.measure, limit.reached < limit.limit < 1.1) == ("depth_mm", True)


def test_where_the_labels_fit_two_causes_a_core_must_pass_on_both():
    def in_step(row):
        return replace(row, measures=row.measures | {"length_mm": 35 * row.measures["depth_mm"]})

    limits = fit(Samples([in_step(row) for row in mill().rows]), {}, True).criteria.limits_in_force()
    assert limits["depth_mm"] < 1.25
    assert limits["length_mm"] < 35 * 1.25


@pytest.mark.parametrize(("model", "operator"), [("rf", "TreeEnsembleClassifier"), ("knn", "TopK")])
def test_the_bundle_runs_a_classifier_on_the_measures_themselves(model, operator):
    samples = mill("either")
    bundle = trained(samples, model).bundle
    graph = onnx.load_from_string(bundle.payload["model.onnx"]).graph
    assert operator in {node.op_type for node in graph.node}
    assert graph.input[0].type.tensor_type.shape.dim[1].dim_value == len(bundle.manifest.inputs) >= 2
    without_limits = replace(bundle, manifest=bundle.manifest.model_copy(update={"wear_limits": ()}))
    worst = template().measures | {"depth_mm": 1.6, "length_mm": 60}
    assert Judge(without_limits).judge_measured(worst, list).reason is Reason.WORN


def test_a_wrong_label_is_doubted_and_counted_but_does_not_move_the_limit():
    samples = changed(changed(mill(), "core 000", depth_mm=1.6), "core 001", depth_mm=0.55, length_mm=20)
    training = trained(samples)
    assert {core.name for core in training.cores if core.label_looks_wrong} == {"core 000", "core 001"}
    manifest = training.bundle.manifest
    assert (manifest.evidence.bad_cores_missed, manifest.evidence.bad_cores) == (1, 14)
    assert 0.95 < manifest.wear_limits_mm()["depth_mm"] < 1.15


def test_a_right_label_is_not_doubted_for_being_the_only_one_of_its_kind():
    training = trained(changed(mill(), "core 001", depth_mm=0.6, damaged_share=0.8))
    (core,) = [core for core in training.cores if core.missed]
    assert (core.name, core.label_looks_wrong, core.typical.approved) == ("core 001", False, False)


def test_a_bad_core_is_missed_if_any_one_scan_is_approved():
    rows = list(mill().rows)
    rows[3] = replace(rows[3], measures=rows[3].measures | {"depth_mm": 0.55})
    assert trained(Samples(rows)).bundle.manifest.evidence.bad_cores_missed == 1


def test_failed_captures_loosen_no_limit_prove_nothing_and_count_against_recall():
    samples = changed(changed(mill(), "core 000", blank_mm=300), "core 001", missing_share=0.6)
    manifest = trained(changed(samples, "core 002", out_of_round_mm=9)).bundle.manifest
    limits = {each.measure: each.limit for each in manifest.limits}
    assert limits["blank_mm"] < 30
    assert limits["missing_share"] < 0.2
    assert limits["out_of_round_mm"] < 9
    assert manifest.evidence.bad_cores == 13
    assert manifest.evidence.recall <= 12 / 14


def test_a_scan_with_no_marks_passes_only_if_an_approved_core_had_none():
    unused = {"marks": 0, "depth_mm": 0, "length_mm": 0, "total_volume_mm3": 0}
    fresh = changed(mill(cores=1, scans=1), "core 000", **unused)
    assert judged(changed(mill(), "core 001", **unused), fresh)[0].reason is Reason.NO_MARKS
    assert judged(changed(mill(), "core 000", **unused), fresh)[0].approved


@pytest.mark.parametrize(("volume_mm3", "reason"), [(60, Reason.NO_MARKS), (210, Reason.APPROVED)])
def test_a_wave_in_the_board_does_not_pass_for_the_chucks_track(volume_mm3, reason):
    fresh = changed(mill(cores=1, scans=1), "core 000", marks=1, depth_mm=0.5, total_volume_mm3=volume_mm3)
    assert judged(mill(), fresh)[0].reason is reason


@pytest.mark.parametrize(("showing", "approved"), [(0, True), (1, True), (10, False)])
def test_the_jaws_spacing_is_held_to_only_where_several_approved_cores_showed_it(showing, approved):
    cores = [f"core {2 * number:03}" for number in range(showing)]
    known = Samples(
        [
            replace(row, measures=row.measures | {"jaw_spacing_mm": 120 * (row.core in cores)})
            for row in mill().rows
        ]
    )
    fresh = changed(mill(cores=1, scans=1), "core 000", jaw_spacing_mm=240)
    assert judged(known, fresh)[0].approved is approved


def test_folds_keep_each_core_whole_and_share_out_both_classes():
    samples = mill()
    held = folds(samples, samples.good)
    assert (np.sum(held, axis=0) == 1).all()
    for fold in held:
        assert set(samples.core_mean(fold)) == {0, 1}
        assert set(samples.good[fold]) == {True, False}


def test_nothing_is_learnt_from_the_cores_that_are_being_judged():
    samples = mill()
    held = folds(samples, samples.good)[0]
    (found,) = cross_validate(samples, {}, True, METHODS[:1], samples.good).values()
    assert [found[n] for n in np.flatnonzero(held)] == judged(samples.where(~held), samples.where(held))


def test_true_labels_go_live_and_shuffled_ones_do_not():
    samples = mill(cores=120, scans=1)
    labels = np.random.default_rng(0).permutation(samples.good).tolist()
    shuffled = Samples([replace(row, good=good) for row, good in zip(samples.rows, labels, strict=True)])
    assert standing(trained(samples).bundle.manifest, Policy()).live
    assert not standing(trained(shuffled).bundle.manifest, Policy()).live


def test_one_core_under_two_names_stays_in_one_fold_and_counts_once():
    samples = Samples(
        [replace(row, twin="core 001") if row.core == "core 007" else row for row in mill().rows]
    )
    twins = np.array([row.identity == "core 001" for row in samples.rows])
    assert {fold[twins].sum() for fold in folds(samples, samples.good)} == {0, 6}
    assert trained(samples).bundle.manifest.evidence.bad_cores == 13
