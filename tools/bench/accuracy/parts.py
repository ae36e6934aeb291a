"""The benchmark's parts. Each yields the lines of a Markdown table."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from firmware_bridge.errors import UserError
from models.bundle.go_live import GOOD_GAUGE, Policy, standing
from models.training.samples import Samples
from tools.bench.accuracy.scans import Scanned
from tools.bench.accuracy.trial import Tally, Trial, approvals, judge_all, trained_judge

_WRITTEN_CORES = 10
_WRITTEN_RULES = ("depth_mm",), ("length_mm",), ("depth_mm", "length_mm")
_ON_A_DESK = Policy(allow_simulated=True)


def labels(trials: Sequence[Trial]) -> Iterator[str]:
    """Trained on labels, with all checks on. The last two columns give good kept / bad approved."""
    yield (
        "| Mill | Good kept | Bad approved | Furthest past a limit | Good lost to | Bound | Thesis kNN "
        "| Two thresholds |\n|---|--:|--:|--:|---|--:|--:|--:|"
    )
    by_gap = defaultdict(list)
    for trial in trials:
        approved, wear = approvals(trial.judgements), trial.fresh.truth["wear"]
        tallies = [trial.tally(approved), *trial.baselines()]
        by_gap[trial.gap].append(tallies)
        lost = Counter(
            each.breach.measure if each.breach else each.reason.key
            for each, good in zip(trial.judgements, trial.fresh.samples.good, strict=True)
            if good and not each.approved
        )
        furthest = np.nanmax(wear[approved], initial=1) - 1
        bound = trial.judge.bundle.manifest.evidence.false_approve_bound
        yield _row(trial.name, tallies, f"{furthest:.1%} | {_counted(lost)} | {bound:.0%}")
    for gap, rows in by_gap.items():
        totals = [Tally.total(method) for method in zip(*rows, strict=True)]
        yield _row(f"**{len(rows)} with {'a' if gap else 'no'} gap**", totals, " | | ")


def written(trials: Sequence[Trial]) -> Iterator[str]:
    """Ten unlabelled cores, with each limit at the true size that a quarter of them exceed.

    Good means 12% inside every limit, and bad 2% past one.
    """
    yield "| Limits on | The gauge | Bundles | Good kept | Bad approved | Good lost to |"
    yield "|---|---|--:|--:|--:|---|"
    tallies: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    lost: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for trial in trials:
        training, fresh = trial.training, trial.fresh
        chosen = training.samples.cores < _WRITTEN_CORES
        samples = Samples([replace(row, good=None) for row in training.samples.where(chosen).rows])
        for names in _WRITTEN_RULES if np.isfinite(fresh.truth["depth_mm"]).all() else ():
            limits = {
                name: round(float(np.quantile(training.truth[name][chosen], 0.75)), 2) for name in names
            }
            try:
                judge = trained_judge(samples, training.probe, limits)
            except UserError:
                tallies[" and ".join(names), "refused"].append(Tally())
                continue
            manifest = judge.bundle.manifest
            grade = "not fit"  # as it is with no repeat scans, and so no gauge
            if standing(manifest, _ON_A_DESK).live:
                worst = max(manifest.gauge[name].share_of(limit) for name, limit in limits.items())
                grade = "good" if worst <= GOOD_GAUGE else "fit"
            wear = np.max([fresh.truth[name] / limit for name, limit in limits.items()], axis=0)
            judgements, key = judge_all(judge, fresh.samples), (" and ".join(names), grade)
            tallies[key].append(Tally.of(approvals(judgements), wear <= 0.88, wear > 1.02))
            lost[key].update(
                j.breach.measure for j, w in zip(judgements, wear, strict=True) if j.breach and w <= 0.88
            )
    for key, each in sorted(tallies.items()):
        yield f"| {' | '.join(key)} | {len(each)} | {Tally.total(each)} | {_counted(lost[key])} |"


def strange(trials: Iterable[tuple[Trial, Scanned]]) -> Iterator[str]:
    """Strange surfaces and failed captures, none of which may be approved."""
    yield "| Kind | Approved | Reasons given |\n|---|--:|---|"
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    for trial, scanned in trials:
        for row, judgement in zip(scanned.samples.rows, judge_all(trial.judge, scanned.samples), strict=True):
            for kind in row.core, "**all**":
                reasons[kind][judgement.reason.key] += 1
    for kind, found in sorted(reasons.items()):
        approved, total = found["approved"], found.total()
        del found["approved"]
        yield f"| {kind.replace('_', ' ')} | {approved} of {total} | {_counted(found)} |"


def _row(name: str, tallies: Sequence[Tally], cells: str) -> str:
    ours, *others = tallies
    return f"| {name} | {ours} | {cells} | {' | '.join(f'{t.kept} / {t.missed}' for t in others)} |"


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"`{name}` {count}" for name, count in counts.most_common(4))
