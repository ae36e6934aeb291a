"""What became of one scan under rules 1 to 4."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from firmware_bridge.reasons import Reason, Refusal


@dataclass(frozen=True)
class Breach:
    """The limit for which a scan was discarded."""

    measure: str
    value: float
    limit: float


@dataclass(frozen=True)
class Judgement:
    reason: Reason
    detail: str
    score: float | None = None
    threshold: float | None = None
    # Finite numbers, named with their unit: the damage, and the state of the rig.
    measures: Mapping[str, float] = field(default_factory=dict)
    breach: Breach | None = None

    @classmethod
    def refused(cls, refusal: Refusal) -> Judgement:
        return cls(refusal.reason, refusal.detail)

    @property
    def approved(self) -> bool:
        return self.reason is Reason.APPROVED

    @property
    def judged(self) -> bool:
        """False where the scan says nothing about the core."""
        return self.approved or self.reason.condemns

    @property
    def verdict(self) -> str:
        return "approve" if self.approved else "discard"

    def as_json(self) -> dict[str, object]:
        return {
            "verdict": self.verdict,
            "reason": self.reason.key,
            "detail": self.detail,
            "score": self.score,
            "threshold": self.threshold,
            "measures": dict(self.measures),
            "breach": self.breach and asdict(self.breach),
        }
