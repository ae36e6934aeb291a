"""One client of the FTP server: its login, its transfers, and its place among the others."""

import hmac
import socket
import time
from pathlib import Path
from typing import Any, ClassVar

from pyftpdlib.authorizers import AuthenticationFailed, DummyAuthorizer
from pyftpdlib.handlers import DTPHandler, FTPHandler

from firmware_bridge.ftp_files import InboxFiles
from firmware_bridge.ftp_leftovers import Leftovers

MOST_SESSIONS = 32  # that are logged in, and as many that are not
_PERMISSIONS = "elmwaf"  # enter, list, make folder, write, append, rename: neither download nor delete
_WARNING_S = 3600.0


class Troubles:
    """What has gone wrong lately, by a stable key. Written by the server's thread, and read by any."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[str, float]] = {}

    def add(self, key: str, text: str) -> None:
        self._entries[key] = text, time.monotonic() + _WARNING_S

    def clear(self, key: str) -> None:
        self._entries.pop(key, None)

    def current(self) -> dict[str, str]:
        return {key: text for key, (text, until) in self._entries.copy().items() if time.monotonic() < until}


class OneUser(DummyAuthorizer):  # type: ignore[misc]
    """Unlike its parent, it lets the inbox be missing at start, and compares in constant time."""

    def __init__(self, user: str, password: str, inbox: Path) -> None:
        super().__init__()
        self.add_user(user, password, "/", perm="e")
        self.user_table[user].update(home=str(inbox), perm=_PERMISSIONS)
        self._login = f"{user}\n{password}".encode()

    def validate_authentication(self, username: str, password: str, handler: object) -> None:
        if not hmac.compare_digest(f"{username}\n{password}".encode(), self._login):
            raise AuthenticationFailed("Wrong user name or password.")


class Transfer(DTPHandler):  # type: ignore[misc]
    ac_in_buffer_size = 1 << 20  # each write wakes the station, which reads the file again

    def enable_receiving(self, type: str, cmd: str) -> None:
        """FTP's default is text, which would change line ends inside a PNG."""
        super().enable_receiving("i", cmd)


class Session(FTPHandler):  # type: ignore[misc]
    """Nobody is turned away. When there are too many sessions, the one that is idle longest is closed."""

    banner = "coregate takes scans here."
    abstracted_fs = InboxFiles
    proto_cmds: ClassVar[dict[str, Any]] = {
        name: rule for name, rule in FTPHandler.proto_cmds.items() if name != "STOU"
    }
    # Shared by the sessions of one server.
    sessions: ClassVar[set[Session]]
    troubles: ClassVar[Troubles]
    leftovers: ClassVar[Leftovers]
    last_uploader: ClassVar[Session | None] = None
    refused_address: ClassVar[str] = ""

    active_at = 0.0

    def on_connect(self) -> None:
        self.active_at = time.monotonic()
        self.sessions.add(self)
        self._make_room()

    def on_login(self, username: str) -> None:
        """A sensor may stay logged in through a weekend. Keep-alives, not idleness, tell that it has gone."""
        self.timeout = 0
        self._idler.cancel()
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in (socket.TCP_KEEPIDLE, 60), (socket.TCP_KEEPINTVL, 10), (socket.TCP_KEEPCNT, 6):
            self.socket.setsockopt(socket.IPPROTO_TCP, option, value)
        if self.remote_ip == self.refused_address:
            self.troubles.clear("ftp_login_refused")
        self._make_room()

    def handle_auth_failed(self, msg: str, password: str) -> None:
        """The name that was given is not repeated, for it may be a password typed in the wrong box."""
        wrong = "password" if self.authorizer.has_user(self.username) else "user name"
        type(self).refused_address = self.remote_ip
        self.troubles.add(
            "ftp_login_refused",
            f"FTP refused a login from {self.remote_ip}: wrong {wrong}. "
            "If that is the sensor, enter ftp.user and ftp.password in it.",
        )
        super().handle_auth_failed(msg, password)

    def process_command(self, cmd: str, *args: Any, **kwargs: Any) -> None:
        self.active_at = time.monotonic()
        super().process_command(cmd, *args, **kwargs)

    def respond(self, resp: str, *args: Any, **kwargs: Any) -> None:
        if resp.startswith(("421 Passive data", "421 Active data", "425")):
            self._upload_failed("no data connection; check the firewall and ftp.passive_ports")
        super().respond(resp, *args, **kwargs)

    def log_cmd(self, cmd: str, arg: str, respcode: int, respstr: str) -> None:
        if cmd in ("STOR", "APPE", "RNTO") and respcode >= 400:
            self._upload_failed(respstr.rstrip("."))

    def on_incomplete_file_received(self, file: str) -> None:
        self._upload_failed("it was cut off, or found no room; check the sensor's cable and the disk")

    def on_file_received(self, file: str) -> None:
        type(self).last_uploader = self
        self.troubles.clear("ftp_upload_failed")

    def close(self) -> None:
        self.sessions.discard(self)
        super().close()

    def _upload_failed(self, cause: str) -> None:
        self.troubles.add("ftp_upload_failed", f"The last FTP upload from {self.remote_ip} failed: {cause}.")

    def _make_room(self) -> None:
        """Those that are logged in are counted apart, so that strangers cannot push the sensor out."""
        others = [each for each in self.sessions - {self} if each.authenticated == self.authenticated]
        if len(others) >= MOST_SESSIONS:
            idlest = min(others, key=Session._claim_to_stay)
            self.troubles.add(
                "ftp_crowded",
                f"FTP has too many connections, and closes idle ones, last from {idlest.remote_ip}. "
                "Find out what opens them.",
            )
            idlest.close()

    def _claim_to_stay(self) -> tuple[bool, bool, float]:
        sending = self.data_channel is not None and self.data_channel.transfer_in_progress()
        return self is self.last_uploader, sending, self.active_at
