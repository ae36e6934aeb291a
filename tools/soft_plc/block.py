"""The PLC's half of the handshake, with no clock and no socket.

It follows `firmware_bridge/CoreGate.st` step for step, and a test holds the two to the same outputs.
"""

from dataclasses import dataclass, field, replace
from enum import IntEnum

from firmware_bridge.registers import (
    BLOCK_MARK,
    MAP_VERSION,
    ClosedAs,
    PlcBlock,
    StationBlock,
    Verdict,
    next_id,
)
from tools.soft_plc.proof import SHADOW, Proof

_MOST_ZERO_CYCLES = 20  # a millisecond of a 50 microsecond task
_LONGEST_CYCLE_MS = 3_600_000


class Phase(IntEnum):
    IDLE = 0
    WAITING = 1  # for a station that can take this core
    ARMING = 2
    TURNING = 3
    JUDGING = 4
    DONE = 5


@dataclass(frozen=True)
class Timers:
    """The defaults suit the station's default settings."""

    heartbeat_ms: int = 2_000
    ready_ms: int = 90_000  # the wait before each turn: above late_scan_s, and above settle_ms
    verdict_ms: int = 35_000  # from each turn's start: above scan_timeout_s
    settle_ms: int = 65_000  # folder mode: late_scan_s + hold_s

    @classmethod
    def for_capture(cls, scan_timeout_s: float, late_scan_s: float, hold_s: float = 0.0) -> Timers:
        """Deadlines that leave a station with these settings some seconds to spare."""
        settle_ms = round(1000 * (late_scan_s + hold_s))
        return cls(
            ready_ms=settle_ms + 25_000, verdict_ms=round(1000 * scan_timeout_s) + 5_000, settle_ms=settle_ms
        )


@dataclass(frozen=True)
class Inputs:
    station: StationBlock = field(default_factory=StationBlock)
    cycle_ms: int = 10
    start: bool = False  # hold it while the core's end is in place; drop it after `done`
    turn_done: bool = False
    existing_ok: bool = False
    recipe: int = 0
    core_id: int = 0
    position: int = 0
    proof_off: bool = False


@dataclass(frozen=True)
class Outputs:
    registers: PlcBlock = field(default_factory=PlcBlock)
    alive: bool = False
    turn: bool = False
    done: bool = False
    reuse: bool = False
    verdict: int = Verdict.NONE  # the one acted on; none if the PLC gave up
    in_step: bool = False
    surface_alarm: bool = False


class CoreGate:
    """A new instance is a PLC that has just started. Its first request follows `last_id`."""

    def __init__(self, folder_mode: bool = False, timers: Timers | None = None, last_id: int = 0) -> None:
        self.folder_mode = folder_mode
        self.timers = timers or Timers()
        self.last_id = last_id
        self.phase = Phase.IDLE
        self._registers = PlcBlock(block_mark=BLOCK_MARK)
        self._proof = Proof()
        self._started = False
        self._alive = False
        self._last_heartbeat = 0
        self._seen_id = 0
        self._zero_cycles = 0
        self._silent_ms = 0
        self._phase_ms = 0
        self._calm_ms = 0  # since a scan could last have gone astray
        self._unanswered_ms = 0  # how far the turn had come when its result appeared
        self._suspect = False  # this turn's result came too early, or out of sequence
        self._verdict: int = Verdict.NONE
        self._reuse = False

    @property
    def settled(self) -> bool:
        """Folder mode: whether a scan from an earlier turn can no longer come."""
        return self._calm_ms >= self.timers.settle_ms

    def cycle(self, inputs: Inputs) -> Outputs:
        self._keep_time(inputs.station, self._elapsed_ms(inputs.cycle_ms))
        proof, expected_id = self._proof, next_id(self._seen_id)
        if inputs.proof_off or not self._alive:
            proof.in_step = False
        proof.surface_alarm &= not inputs.proof_off
        new_result = self._take_new_result(inputs.station)
        if not inputs.start:
            self._release(inputs)
        elif self.phase == Phase.IDLE:
            self._begin(inputs)
        elif self.phase == Phase.DONE:
            pass
        elif self._phase_ms > self._deadline_ms():
            self._finish_turn(Verdict.NONE, inputs)
        elif self.folder_mode:
            self._step_folder(inputs, new_result, expected_id)
        else:
            self._step_request(inputs)
        turn, done = self.phase == Phase.TURNING, self.phase == Phase.DONE
        return Outputs(
            self._registers,
            self._alive,
            turn,
            done,
            self._reuse,
            self._verdict,
            proof.in_step,
            proof.surface_alarm,
        )

    def _elapsed_ms(self, cycle_ms: int) -> int:
        """No timer may freeze, or overflow. A `cycle_ms` that stays 0 counts as 1."""
        self._zero_cycles = 0 if cycle_ms > 0 else self._zero_cycles + 1
        return 1 if self._zero_cycles > _MOST_ZERO_CYCLES else min(cycle_ms, _LONGEST_CYCLE_MS)

    def _keep_time(self, station: StationBlock, elapsed_ms: int) -> None:
        if self._started and station.heartbeat != self._last_heartbeat:
            self._silent_ms, self._alive = 0, True
        elif self._alive:
            self._silent_ms += elapsed_ms
        if self._silent_ms > self.timers.heartbeat_ms or station.map_version != MAP_VERSION:
            self._alive = False
        self._started, self._last_heartbeat = True, station.heartbeat
        if Phase.IDLE < self.phase < Phase.DONE:
            self._phase_ms += elapsed_ms
        if not self.settled:
            self._calm_ms += elapsed_ms

    def _take_new_result(self, station: StationBlock) -> bool:
        if station.result_id in (0, self._seen_id) or station.result_id != station.result_id_again:
            return False
        self._seen_id = station.result_id
        if self.phase not in (Phase.TURNING, Phase.JUDGING):  # a scan that no turn explains
            self._calm_ms, self._proof.in_step = 0, False
        return True

    def _deadline_ms(self) -> int:
        return self.timers.ready_ms if self.phase < Phase.TURNING else self.timers.verdict_ms

    def _may_turn(self, inputs: Inputs) -> bool:
        return self._alive and not (self._proof.turns and inputs.turn_done)

    def _begin(self, inputs: Inputs) -> None:
        core = {"recipe": inputs.recipe, "core_id": inputs.core_id, "position": inputs.position}
        self._registers = replace(self._registers, **core)
        self._proof.begin_end()
        self.phase, self._phase_ms = Phase.WAITING, 0

    def _release(self, inputs: Inputs) -> None:
        self._proof.shadow_verdict = Verdict.NONE
        if Phase.IDLE < self.phase < Phase.DONE:
            self._finish_turn(Verdict.NONE, inputs)
        self.phase, self._verdict, self._reuse = Phase.IDLE, Verdict.NONE, False

    def _step_request(self, inputs: Inputs) -> None:
        station, request_id = inputs.station, self._registers.request_id
        answered = self._alive and station.result_id == station.result_id_again == request_id
        if self.phase == Phase.WAITING:
            if self._may_turn(inputs) and station.armed_id == station.token == station.result_id == 0:
                self.last_id = next_id(self.last_id)
                self._registers = replace(self._registers, request_id=self.last_id)
                self.phase = Phase.ARMING
        elif self.phase == Phase.ARMING:
            if answered:  # before any turn, so it cannot be about this core
                self._finish_turn(Verdict.UNJUDGED, inputs)
            elif self._alive and station.armed_id == request_id and station.token and not station.result_id:
                self._registers = replace(self._registers, token_echo=station.token)
                self.phase, self._phase_ms, self._unanswered_ms = Phase.TURNING, 0, 0
        elif self.phase == Phase.TURNING:
            if station.result_id != request_id:
                self._unanswered_ms = self._phase_ms
            if inputs.turn_done:  # an image that was whole in the first half began before this turn
                self.phase, self._suspect = Phase.JUDGING, 2 * self._unanswered_ms < self._phase_ms
        elif answered and station.result_token == self._registers.token_echo and station.verdict:
            self._finish_turn(station.verdict, inputs)

    def _step_folder(self, inputs: Inputs, new_result: bool, expected_id: int) -> None:
        if self.phase == Phase.WAITING:
            if self._may_turn(inputs) and self.settled:
                self.phase, self._phase_ms = Phase.TURNING, 0
        elif self.phase == Phase.TURNING:
            if new_result:  # before the turn's end, so it is another core's
                self._finish_turn(Verdict.NONE, inputs)
            elif inputs.turn_done:
                self.phase = Phase.JUDGING
        elif new_result:
            self._suspect = self._seen_id != expected_id  # as a write is that the network held back
            self._finish_turn(inputs.station.verdict if self._alive else Verdict.NONE, inputs)

    def _finish_turn(self, verdict: int, inputs: Inputs) -> None:
        proof, closing_id = self._proof, self._closing_id(verdict)
        judged = verdict in (*SHADOW, Verdict.APPROVE, Verdict.BAD_CORE)
        if self._suspect or not judged:
            proof.in_step = False
            if self.phase >= Phase.TURNING:  # this turn's scan may still be on its way
                self._calm_ms = 0
        if not judged:  # in shadow, a further turn that fails costs no core
            answer: int | None = proof.shadow_verdict or verdict
        elif inputs.proof_off:
            answer = verdict
        else:
            answer = proof.weigh(verdict, inputs.station.same_surface, self._suspect)

        if answer is None:
            self.phase, self._phase_ms, closed_as = Phase.WAITING, 0, ClosedAs.TURNED_AGAIN
        else:
            self.phase, self._verdict = Phase.DONE, answer
            self._reuse = answer == Verdict.APPROVE or (answer in SHADOW and inputs.existing_ok)
            closed_as = ClosedAs.REUSED if self._reuse else ClosedAs.DISCARDED if answer else ClosedAs.GAVE_UP
        if closing_id:
            self._registers = replace(self._registers, closed_id=closing_id, closed_as=closed_as)
        self._registers = replace(self._registers, request_id=0, token_echo=0)

    def _closing_id(self, verdict: int) -> int:
        if self.folder_mode and verdict:
            return self._seen_id
        if self._proof.turns and not self._registers.request_id:
            return self._registers.closed_id  # the turn before is this end's last after all
        return self._registers.request_id
