"""A result for the PLC, and what the handshake asks to have done."""

from dataclasses import dataclass, replace

from firmware_bridge.reasons import Reason, Refusal
from firmware_bridge.registers import TOP_SCORE, WORD_MAX, PlcBlock, SameSurface, StationBlock, Verdict
from models.judging.judgement import Judgement


@dataclass(frozen=True)
class Result:
    """A judgement, and the words in which the PLC would be told of it."""

    judgement: Judgement
    verdict: Verdict = Verdict.UNJUDGED
    same_surface: SameSurface = SameSurface.UNSURE
    fresh: bool = False  # of a whole scan, never seen before

    @classmethod
    def of(cls, judgement: Judgement, live: bool, same_surface: SameSurface = SameSurface.UNSURE) -> Result:
        """Of a fresh scan."""
        if judgement.approved:
            verdict = Verdict.APPROVE if live else Verdict.SHADOW_APPROVE
        elif not judgement.judged:
            verdict = Verdict.UNJUDGED
        elif live or judgement.reason is Reason.CHECK_PIECE:  # not even the plant's method may reuse that
            verdict = Verdict.BAD_CORE
        else:
            verdict = Verdict.SHADOW_BAD_CORE
        return cls(judgement, verdict, same_surface, fresh=True)

    @classmethod
    def refused(cls, why: Refusal) -> Result:
        return cls(Judgement.refused(why))

    def overruled(self, why: Refusal) -> Result:
        """Verdict 2, with the measures kept on record. A broken or repeated file keeps its own reason."""
        if not self.fresh:
            return self
        return Result(replace(self.judgement, reason=why.reason, detail=why.detail, breach=None))

    def lapsed(self) -> Result:
        return replace(self, verdict=Verdict.NONE, same_surface=SameSurface.NONE)

    def written_into(self, block: StationBlock, result_id: int, token: int = 0) -> StationBlock:
        reason = self.judgement.reason
        measures = {} if reason.blames_the_scan or reason.doubts_whose_scan else self.judgement.measures
        return replace(
            block,
            result_id=result_id,
            verdict=self.verdict,
            reason=reason.number,
            score=_word(TOP_SCORE * (self.judgement.score or 0), TOP_SCORE),
            result_token=token,
            result_id_again=result_id,
            same_surface=self.same_surface,
            depth=_word(100 * measures.get("depth_mm", 0), WORD_MAX),
            length=_word(10 * measures.get("length_mm", 0), WORD_MAX),
        )


def _word(value: float, most: int) -> int:
    return min(max(round(value), 0), most)


# Commands


@dataclass(frozen=True)
class Answer:
    """Journal the result that the PLC is about to see."""

    result: Result
    result_id: int
    token: int
    plc: PlcBlock  # for the recipe, the core's number and its end
    file: int | None


@dataclass(frozen=True)
class PassOver:
    """Journal a file that gets no result."""

    judgement: Judgement
    file: int


@dataclass(frozen=True)
class Withdraw:
    """Journal that the last result no longer stands."""

    why: Refusal


@dataclass(frozen=True)
class Trigger:
    """The core is turning: start the sensor."""


Command = Answer | PassOver | Withdraw | Trigger
