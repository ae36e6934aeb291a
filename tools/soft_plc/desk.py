"""`coregate plc simulate`: the soft PLC on a desk, with a person or a folder in the sensor's place."""

import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from edge.station.settings import Settings
from firmware_bridge.errors import UserError
from firmware_bridge.files import printable
from firmware_bridge.plc_address import OpcUaAddress, PlcAddress, RtuAddress, parse_plc_url
from firmware_bridge.plc_target import ModbusTarget, PlcTarget
from firmware_bridge.registers import StationBlock, Verdict, next_id
from tools.soft_plc.block import Outputs, Timers
from tools.soft_plc.feed import copy_into, ends_in
from tools.soft_plc.narrator import Narrator
from tools.soft_plc.plc import Outcome, Server, SoftPlc
from tools.soft_plc.server import RegisterServer

_MARGIN_S = 0.1  # added to the shortest turn
_POLL_DUE_S = 0.1  # the station polls twice in this time

Deliver = Callable[[str], None]
"""Brings about one turn's scan. It is given the end's name."""


@dataclass(frozen=True)
class Trial:
    feed: Path | None
    recipe: int
    first_core: int | None
    ends: int  # of each core
    proof: bool


class Desk:
    """With a feed, it ends after that folder's last scan. Otherwise it runs until interrupted."""

    def __init__(self, settings: Settings, url: str | None, trial: Trial) -> None:
        self._capture = capture = settings.capture
        self._trial = trial
        self._check_piece = settings.check.core_id if settings.check else None
        self._ends = ends_in(trial.feed, capture.inbox, trial.proof) if trial.feed else []
        if len(self._ends) % trial.ends:
            raise UserError(f"{trial.feed} holds {len(self._ends)} ends, and --ends 2 takes them in pairs.")
        self._narrator = Narrator(settings, trial.proof)
        self._news: queue.SimpleQueue[str | Exception | None] = queue.SimpleQueue()
        self._plc = SoftPlc(
            self._server(settings.plc_target, url),
            folder_mode=capture.mode == "folder",
            proof=trial.proof,
            timers=Timers.for_capture(capture.scan_timeout_s, capture.late_scan_s, capture.hold_s),
            on_cycle=self._narrate,
        )

    def lines(self) -> Generator[str]:
        with self._plc:
            yield f"Soft PLC at {self._plc.url}, in {self._capture.mode} mode. Ctrl-C stops it."
            threading.Thread(target=self._work, name="cores", daemon=True).start()
            while (news := self._news.get()) is not None:
                if isinstance(news, Exception):
                    raise news
                yield news

    def _server(self, target: PlcTarget, url: str | None) -> Server:
        address = _own_address(target.address, url)
        if isinstance(target, ModbusTarget):
            return RegisterServer(str(address), target.unit, target.base, target.read_table, target.read_base)
        from tools.soft_plc.opcua_server import NodeServer  # slow to import

        assert isinstance(address, OpcUaAddress)
        server = NodeServer(replace(target, address=address))
        if server.target.fingerprint != target.fingerprint:
            self._news.put(f'Pin its certificate with fingerprint = "{server.fingerprint}" under [plc].')
        return server

    def _narrate(self, station: StationBlock, outputs: Outputs) -> None:
        for line in self._narrator.changes(station, outputs.alive):
            self._news.put(line)

    def _work(self) -> None:
        trial, capture = self._trial, self._capture
        try:
            if capture.mode == "folder":
                if not (trial.feed or trial.first_core or trial.ends > 1 or trial.proof):
                    self._plc.select_recipe(trial.recipe)
                    self._news.put(f"Once the station is ready, copy a scan into {printable(capture.inbox)}.")
                    return
                settle_s = capture.late_scan_s + capture.hold_s
                self._news.put(
                    f"In folder mode a PLC waits {settle_s:g} s after its start, and after verdict 2."
                )
            if trial.feed:
                self._feed()
            else:
                self._ask_for_scans()
            self._news.put(None)
        except Exception as error:  # raised again in the command's own thread
            self._news.put(error)

    def _core_numbers(self) -> Iterator[int]:
        """They count past the check piece's number, unless it is the one that was asked for."""
        number = self._trial.first_core or 1
        while True:
            if number != self._check_piece or number == self._trial.first_core:
                yield number
            number = next_id(number)

    def _feed(self) -> None:
        numbers, per_core = self._core_numbers(), self._trial.ends
        ends = [partial(self._deliver, iter(scans)) for scans in self._ends]
        for first in range(0, len(ends), per_core):
            self._inspect_core(next(numbers), ends[first : first + per_core])
        self._await_next_read()

    def _await_next_read(self) -> None:
        """Or the journal may lack what became of the last core.

        Once a poll is due, the station reads before it writes. Only the first heartbeat can be from before.
        """
        time.sleep(_POLL_DUE_S)
        for _ in range(2):
            heartbeat = self._plc.station_block.heartbeat
            while self._plc.alive and self._plc.station_block.heartbeat == heartbeat:
                time.sleep(0.01)

    def _deliver(self, scans: Iterator[Path], name: str) -> None:
        if scan := next(scans, None):
            self._news.put(f"{name} has turned. Its scan is {printable(scan)}.")
            copy_into(self._capture.inbox, scan)
        else:
            self._news.put(f"{name} has turned, but its folder holds no more scans.")

    def _ask_for_scans(self) -> None:
        for number in self._core_numbers():
            self._await_station()
            if sys.stdin and sys.stdin.isatty():
                self._news.put("Press Enter to present a core.")
                os.read(sys.stdin.fileno(), 4096)  # sys.stdin's lock would hold up the exit
            self._inspect_core(number, [self._ask_for_scan] * self._trial.ends)

    def _ask_for_scan(self, name: str) -> None:
        inbox, left_s = (
            printable(self._capture.inbox),
            self._capture.scan_timeout_s - self._capture.min_scan_s,
        )
        self._news.put(f"{name} has turned. Copy one new scan into {inbox} within {left_s:g} s.")

    def _inspect_core(self, number: int, ends: Sequence[Deliver]) -> None:
        positions = [0] if len(ends) == 1 else [1, 2]
        outcomes = [self._inspect_end(number, *end) for end in zip(positions, ends, strict=True)]
        action = "reuses" if all(outcome.reuse for outcome in outcomes) else "discards"
        self._news.put(f"Core {number}: the PLC {action} it{next(filter(None, map(_excuse, outcomes)), '')}.")

    def _inspect_end(self, number: int, position: int, deliver: Deliver) -> Outcome:
        name = f"End {position} of core {number}" if position else f"Core {number}"
        self._await_station()
        turn_s = self._capture.min_scan_s + _MARGIN_S
        return self._plc.inspect(partial(deliver, name), number, self._trial.recipe, position, turn_s)

    def _await_station(self) -> None:
        while not self._plc.alive:
            time.sleep(0.05)


def _excuse(outcome: Outcome) -> str:
    """Why the PLC gave up, if it did."""
    if outcome.verdict != Verdict.NONE:
        return ""
    return (
        ", for no scan was proven to be its own"
        if outcome.station.verdict
        else ", for no verdict came in time"
    )


def _own_address(plc_address: PlcAddress, url: str | None) -> PlcAddress:
    if url is None:
        if isinstance(plc_address, RtuAddress):
            raise UserError("plc.url is the station's end of a serial cable. Name the other end with --url.")
        return plc_address
    try:
        address = parse_plc_url(url)
    except ValueError as error:
        raise UserError(f"--url: {error}.") from None
    if isinstance(address, OpcUaAddress) != isinstance(plc_address, OpcUaAddress):
        raise UserError("--url and plc.url must both be OPC UA, or both Modbus.")
    return address
