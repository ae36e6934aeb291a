"""From measures to a judgement. Validation and the station both decide here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from firmware_bridge.reasons import Reason
from models.bundle.criteria import Criteria, Limit, Side
from models.judging.judgement import Breach, Judgement
from models.measuring.checks import CHECKS, Stage
from models.measuring.table import MEASURES, Measures, amount

SCORE = "score"  # the measure of a breach for which the classifier alone is responsible
_CLEAR_OF_THRESHOLD = 0.001


@dataclass(frozen=True)
class Comparison:
    """One measure of a scan against one limit. `origin` says where the limit comes from."""

    measure: str
    value: float
    limit: float
    origin: str = ""
    reason: Reason = Reason.WORN
    side: Side = "above"

    @property
    def excess(self) -> float:
        """As a share of the limit, and negative inside it."""
        beyond = self.value - self.limit if self.side == "above" else self.limit - self.value
        return beyond / (abs(self.limit) or 1)

    @property
    def passed(self) -> bool:
        return self.excess <= 0

    def score(self, threshold: float) -> float:
        """1 with no damage, the threshold at the limit, and 0 at twice the limit."""
        if self.passed:
            return float(np.interp(self.excess, (-1, 0), (1, min(threshold + _CLEAR_OF_THRESHOLD, 1))))
        return threshold * max(1 - self.excess, 0)

    def __str__(self) -> str:
        value, limit = amount(self.measure, self.value), amount(self.measure, self.limit)
        if value == limit and not self.passed:
            value = f"just {'over' if self.side == 'above' else 'under'} {value}"
        kind = "limit" if self.side == "above" else "lower limit"
        return f"{MEASURES[self.measure].words} {value}, and the {kind} is {limit}{self.origin}"


def decide(criteria: Criteria, measures: Measures, classify: Callable[[], float] | None) -> Judgement:
    """A core must pass every limit and the classifier, if there is one. Its score is the worst of them."""
    if not is_complete(measures):
        return _unmeasured(measures)
    if failed := _first_failure(criteria.limits, measures, Stage.CAPTURE):
        return _judgement(failed, measures)
    threshold = criteria.threshold
    classified = classify() if classify else 1.0
    wear = max(_wear(criteria, measures), key=lambda each: each.excess, default=None)
    failed = (
        _first_failure(criteria.limits, measures, Stage.WALL)
        or (wear if wear and not wear.passed else None)
        or _first_failure(criteria.limits, measures, Stage.SIZE)
    )
    if failed and not failed.reason.condemns:
        return _judgement(failed, measures)
    score = round(min([classified, *(each.score(threshold) for each in (wear, failed) if each)]), 6)
    if failed:
        return replace(_judgement(failed, measures), score=score, threshold=threshold)
    if not classified > threshold:
        detail = f"The classifier scores it {classified:.2f}, and approves only above {threshold:.2f}"
        return Judgement(
            Reason.WORN, detail, score, threshold, measures, Breach(SCORE, classified, threshold)
        )
    return Judgement(Reason.APPROVED, str(wear or Reason.APPROVED.text), score, threshold, measures)


def decide_untrained(measures: Measures) -> Judgement | None:
    """The discard for a capture that fails the checks that need no training."""
    if not is_complete(measures):
        return _unmeasured(measures)
    comparisons = (
        Comparison(check.measure, measures[check.measure], check.bound, "", check.reason, check.side)
        for check in CHECKS
        if check.bound is not None
    )
    return next((_judgement(each, measures) for each in comparisons if not each.passed), None)


def is_complete(measures: Measures) -> bool:
    return measures.keys() >= MEASURES.keys()


def _unmeasured(measures: Measures) -> Judgement:
    detail = f"No wall can be measured, and {measures['missing_share']:.0%} of pixels are missing"
    return Judgement(Reason.NO_CORE, detail, measures=measures)


def _first_failure(limits: Iterable[Limit], measures: Measures, stage: Stage) -> Comparison | None:
    for limit in limits:
        if limit.stage is stage and not limit.admits(value := measures[limit.measure]):
            peers = "scans" if stage is Stage.CAPTURE else "approved cores"
            verb = "reached" if limit.side == "above" else "went down to"
            origin = f"; {peers} in training {verb} {amount(limit.measure, limit.reached)}"
            return Comparison(
                limit.measure, value, limit.limit, origin, Reason[limit.reason.upper()], limit.side
            )
    return None


def _wear(criteria: Criteria, measures: Measures) -> Iterable[Comparison]:
    for written in criteria.written_limits:
        name = written.measure
        origin = f": the written {amount(name, written.limit)} less the measuring uncertainty"
        yield Comparison(name, measures[name], written.acceptance_limit, origin)
    for learnt in criteria.wear_limits:
        yield Comparison(learnt.measure, measures[learnt.measure], learnt.limit)
    for joint in criteria.joint_limits:
        given = measures[joint.given]
        givens, limits = np.transpose(joint.curve)
        limit = round(float(np.interp(given, givens, limits)), 4)
        origin = f" where the {MEASURES[joint.given].words.lower()} is {amount(joint.given, given)}"
        yield Comparison(joint.measure, measures[joint.measure], limit, origin)


def _judgement(failed: Comparison, measures: Measures) -> Judgement:
    detail = str(failed)
    if failed.reason is Reason.NO_MARKS and not failed.value:
        detail = "No chuck marks are in view, and every approved core in training had some"
    elif failed.reason is Reason.NO_MARKS:
        detail = f"The chuck's track may be out of view. {detail}"
    breach = Breach(failed.measure, failed.value, failed.limit)
    return Judgement(failed.reason, detail, measures=measures, breach=breach)
