"""Trains on some cores, by the whole trainer and through the bundle that it writes, and judges others."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from firmware_bridge.scan import Scan
from models.judge import Judge
from models.judging.judgement import Judgement
from models.study.baseline import TwoThresholds, thesis_knn
from models.training.classifiers import METHODS
from models.training.samples import Flags, Samples
from models.training.trainer import train_on
from tools.bench.accuracy.scans import Scanned, Scanner

_LEAST_GAP = 0.02  # of the limit, on each side


@dataclass(frozen=True)
class Tally:
    bad: int = 0
    bad_approved: int = 0
    good: int = 0
    good_kept: int = 0

    @classmethod
    def of(cls, approved: Flags, good: Flags, bad: Flags) -> Tally:
        return cls(*(int(flags.sum()) for flags in (bad, approved & bad, good, approved & good)))

    @classmethod
    def total(cls, tallies: Iterable[Tally]) -> Tally:
        return cls(*map(sum, zip(*map(astuple, tallies), strict=True)))

    @property
    def kept(self) -> str:
        return f"{self.good_kept / max(self.good, 1):.1%}"

    @property
    def missed(self) -> str:
        return f"{self.bad_approved / max(self.bad, 1):.2%}"

    def __str__(self) -> str:
        """Two cells of a table."""
        return f"{self.kept} of {self.good} | {self.missed} ({self.bad_approved} of {self.bad})"


@dataclass(frozen=True, eq=False)
class Trial:
    """One mill. Where the classes have no `gap`, cores just past the limit cannot be told from good ones."""

    name: str
    gap: bool
    training: Scanned
    fresh: Scanned

    @classmethod
    def of_folders(cls, scanner: Scanner, training: Path, fresh: Path) -> Trial:
        scanned = scanner.folder(fresh)
        gap = not (abs(scanned.truth["wear"] - 1) < _LEAST_GAP).any()
        return cls("/".join(fresh.parts[-2:]), gap, scanner.folder(training), scanned)

    @cached_property
    def judge(self) -> Judge:
        return trained_judge(self.training.samples, self.training.probe)

    @cached_property
    def judgements(self) -> list[Judgement]:
        return judge_all(self.judge, self.fresh.samples)

    def tally(self, approved: Flags) -> Tally:
        """By the true wear where that is known, since labels may be wrong."""
        wear = self.fresh.truth["wear"]
        good = np.where(np.isnan(wear), self.fresh.samples.good, wear <= 1)
        return Tally.of(approved, good, ~good)

    def baselines(self) -> list[Tally]:
        """The thesis's kNN, and the two thresholds."""
        training, fresh, good = self.training, self.fresh, self.training.samples.good
        knn = thesis_knn().fit(training.thesis_rows, good).predict(fresh.thesis_rows)
        thresholds = TwoThresholds().fit(training.threshold_rows, good).predict(fresh.threshold_rows)
        return [self.tally(knn), self.tally(thresholds)]


def trained_judge(samples: Samples, probe: Scan, written: Mapping[str, float] | None = None) -> Judge:
    """Naming the default method saves validating the others for a card that nobody reads."""
    model, features = (None, None) if written else astuple(METHODS[0])
    return Judge(
        train_on(samples, probe, True, model, features, Ed25519PrivateKey.generate(), written).bundle
    )


def judge_all(judge: Judge, samples: Samples) -> list[Judgement]:
    return [judge.judge_measured(row.measures, row.column_sd_mm.copy) for row in samples.rows]


def approvals(judgements: Iterable[Judgement]) -> Flags:
    return np.array([each.approved for each in judgements])
