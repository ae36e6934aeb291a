"""Folder mode: the sensor starts itself, and each new scan gets the next result."""

import math
from dataclasses import dataclass, field, replace

from edge.daemon.handshake import events
from edge.daemon.handshake.messages import Answer, Command, PassOver, Result, Withdraw
from edge.journal.memory import Memory
from edge.station.settings import CaptureTable
from firmware_bridge.reasons import Reason, Refusal
from firmware_bridge.registers import PlcBlock, State, StationBlock, next_id

Step = tuple["FolderMode", list[Command]]


@dataclass(frozen=True)
class FolderMode:
    """Files are numbered in the order in which they appear."""

    timers: CaptureTable
    faults: tuple[Refusal, ...] = ()
    plc: PlcBlock = field(default_factory=PlcBlock)
    list_at: float = math.inf  # when the inbox must be listed, to tell old files from new
    listening: bool = False
    awaited: frozenset[int] = frozenset()
    newest_file: int = -1
    doubted_up_to: int = -1  # files up to this one came on top of another scan
    result_id: int = 0
    result: Result | None = None
    stands_until: float = math.inf
    delivered: bool = True

    # There is no debt to settle here: after a mishap it is the PLC that waits.
    settling = None
    settled_at = None
    scan_deadline = math.inf

    def step(self, event: events.Event, now: float) -> Step:
        match event:
            case events.Recalled(memory):
                return replace(self, result_id=memory.last_id), []
            case events.PlcRead(block):
                starting = not (self.listening or self.faults) and self.list_at == math.inf
                return replace(self, plc=block, list_at=now if starting else self.list_at), []
            case events.Written() if not self.delivered:
                return replace(self, delivered=True), []
            case events.Listed(started) if started >= self.list_at:
                return replace(self, listening=True, list_at=math.inf), []
            case events.Appeared(file):
                awaited = self.awaited | {file} if self.listening else self.awaited
                return replace(self._lapsed(), awaited=awaited, newest_file=file), []
            case events.Arrived(file, result):
                return self._arrive(file, result, now)
            case events.Faults(standing):
                state = replace(self, faults=standing)
                return state._abandon(standing[0]) if standing else (state, [])
            case events.LostSync(why) | events.Stopping(why):
                return self._abandon(why)
            case events.Tick() if now >= self.stands_until:
                return self._lapsed(), []
        return self, []

    @property
    def busy(self) -> bool:
        return self.newest_file in self.awaited

    @property
    def core(self) -> PlcBlock:
        return self.plc

    @property
    def memory(self) -> Memory:
        return Memory(last_id=self.result_id)

    @property
    def registers(self) -> StationBlock:
        state = State.READY if self.listening and not self.busy else State.BUSY
        block = StationBlock(state=state, result_id=self.result_id, result_id_again=self.result_id)
        return self.result.written_into(block, self.result_id) if self.result else block

    def _arrive(self, file: int, result: Result, now: float) -> Step:
        state = replace(self, awaited=self.awaited - {file})
        overtaken = file != self.newest_file
        if file not in self.awaited or (overtaken and not result.fresh):
            # A result for a broken file that a later one has overtaken would be taken for the later core's.
            return state, [PassOver(result.overruled(Refusal(Reason.OLD_FILE)).judgement, file)]
        if overtaken:
            state = replace(state, doubted_up_to=self.newest_file)
        if file <= state.doubted_up_to:
            result = result.overruled(Refusal(Reason.NOT_ALONE))
        result_id = next_id(self.result_id)
        state = replace(
            state, result_id=result_id, result=result, stands_until=now + self.timers.hold_s, delivered=False
        )
        return state, [Answer(result, result_id, 0, self.plc, file)]

    def _lapsed(self) -> FolderMode:
        return replace(self, result=self.result and self.result.lapsed(), stands_until=math.inf)

    def _abandon(self, why: Refusal) -> Step:
        """Whatever is in the inbox until the station is well again is old."""
        state = replace(
            self._lapsed(), listening=False, list_at=math.inf, awaited=frozenset(), delivered=True
        )
        return state, [] if self.delivered else [Withdraw(why)]
