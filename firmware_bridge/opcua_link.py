"""The station's OPC UA link. It runs asyncua's event loop only inside each call, so it needs no thread."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from asyncua import ua
from asyncua.ua.uaerrors import UaStatusCodeError

from firmware_bridge.errors import UserError
from firmware_bridge.opcua_session import Session, Unsuitable
from firmware_bridge.plc_target import OpcUaTarget
from firmware_bridge.plc_wire import cause_of, link_lost
from firmware_bridge.registers import PlcBlock, StationBlock

# Each login costs a small PLC seconds of work, and some lock a user who keeps failing.
_RETRY_AFTER_REFUSAL_S = 5.0
_LOG_OUT_S = 0.5
_LOGIN_REFUSED = "BadUserAccessDenied", "BadIdentityToken"
_CERTIFICATE_REFUSED = "BadCertificate", "BadSecurityChecksFailed"


# Every failure reaches the caller as a Refusal. And at its lower levels, asyncua logs whole requests.
logging.getLogger("asyncua").setLevel(logging.CRITICAL + 1)


class OpcUaLink:
    """A handshake that takes longer than `timeout_s` goes on in the next call. A request never does."""

    def __init__(self, target: OpcUaTarget, timeout_s: float) -> None:
        self._target = target
        self._timeout_s = timeout_s
        self._connection: _Connection | None = None
        self._last_cause: str | None = None
        self._retry_at = 0.0

    def read(self) -> PlcBlock:
        return PlcBlock.from_words(self._call(Session.read_plc_words))

    def read_own(self) -> list[int]:
        return self._call(Session.read_station_words)

    def write(self, block: StationBlock) -> None:
        self._call(lambda session: session.write_station_words(block.words()))

    def close(self) -> None:
        self._disconnect(log_out=True)

    def _call[T](self, request: Callable[[Session], Awaitable[T]]) -> T:
        try:
            if time.monotonic() >= self._retry_at:
                self._connection = self._connection or _Connection(self._target)
                if self._connection.await_open(self._timeout_s):
                    reply = self._connection.run(request, self._timeout_s)
                    self._last_cause = None
                    return reply
        except Exception as error:  # sockets, asyncua and cryptography share no type
            self._last_cause = self._cause(error)
            refused = isinstance(error, Unsuitable | UserError) or _status(error).startswith(
                (*_LOGIN_REFUSED, *_CERTIFICATE_REFUSED, "BadTooManySessions")
            )
            self._disconnect(log_out=refused)
            self._retry_at = time.monotonic() + refused * _RETRY_AFTER_REFUSAL_S
            raise link_lost(self._target.address, self._last_cause) from error
        unfinished = TimeoutError("it has not yet answered, or not yet finished the handshake")
        raise link_lost(self._target.address, self._last_cause or str(unfinished)) from unfinished

    def _cause(self, error: Exception) -> str:
        status = _status(error)
        if status.startswith(_LOGIN_REFUSED):
            return f"it refuses the login; check plc.user and plc.password ({status})"
        if status.startswith(_CERTIFICATE_REFUSED):
            certificate = self._target.identity / "station.der"
            return f"it refuses the station; have it trust {certificate}, and check its clock ({status})"
        if isinstance(error, OSError) and (error.errno or 0) > 0:
            return os.strerror(error.errno or 0)  # asyncio puts the address in place of the cause
        return "no valid reply came in time" if isinstance(error, TimeoutError) else status or cause_of(error)

    def _disconnect(self, log_out: bool) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close(log_out)


class _Connection:
    """A session with an event loop of its own, so that nothing of it can outlive it."""

    def __init__(self, target: OpcUaTarget) -> None:
        self._session = Session(target)
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._loop.set_exception_handler(lambda *_: None)  # the next request fails, and says so
        self._opening = self._loop.create_task(self._session.open())

    def await_open(self, timeout_s: float) -> bool:
        if not self._opening.done():
            self._loop.run_until_complete(asyncio.wait([self._opening], timeout=timeout_s))
        if self._opening.cancelled():  # asyncua's way to end a request whose connection has closed
            raise ConnectionError("it closed the connection")
        return self._opening.done() and self._opening.result() is None

    def run[T](self, request: Callable[[Session], Awaitable[T]], timeout_s: float) -> T:
        try:
            return self._loop.run_until_complete(asyncio.wait_for(request(self._session), timeout_s))
        except asyncio.CancelledError:
            raise ConnectionError("it closed the connection") from None

    def close(self, log_out: bool) -> None:
        if log_out and self._opening.done():
            with suppress(Exception):
                self.run(Session.log_out, _LOG_OUT_S)
        self._session.cut()
        self._runner.close()


def _status(error: Exception) -> str:
    return ua.StatusCode(error.code).name if isinstance(error, UaStatusCodeError) else ""
