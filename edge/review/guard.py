"""Who may see the page, and whose writes count."""

import base64
import hmac
import ipaddress
import socket
import time
from collections import defaultdict
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edge.station.settings import ReviewTable

MAX_BODY_BYTES = 16_000
_GUESSES_PER_MINUTE = 10
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="coregate", charset="UTF-8"'}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, review: ReviewTable) -> None:
        self._app = app
        self._password = review.password
        own = socket.gethostname()
        self._names = {
            _host(name) for name in ("localhost", own, f"{own}.local", review.listen, *review.hosts)
        }
        self._wrong_guesses: dict[str, dict[str, float]] = defaultdict(dict)  # by address: each one's time

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope, Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        if not self._is_ours(_host(headers.get("host", "")), scope["server"][0]):
            # A site can point its own name at this PC, and would then read the page as one of its own.
            return PlainTextResponse("This page does not answer to that name. Add it to review.hosts.", 421)
        if self._password and (refusal := self._ask_password(scope, headers, self._password)):
            return refusal
        if scope["method"] in ("GET", "HEAD"):
            return None
        if not _is_from_the_page(headers):
            return PlainTextResponse("Only the page's own forms may write. Use `coregate log label`.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return PlainTextResponse(f"A form may hold {MAX_BODY_BYTES:,} bytes. Shorten the note.", 413)
        return None

    def _is_ours(self, host: str | None, reached_at: str) -> bool:
        with suppress(ValueError):
            if ipaddress.ip_address(host or "").is_loopback:
                return True
        return host is not None and host in (reached_at, *self._names)

    def _ask_password(self, scope: Scope, headers: Headers, password: str) -> Response | None:
        """By HTTP Basic, which browsers and Prometheus both speak. Any user name will do."""
        if given := headers.get("authorization"):
            guesses, now = self._wrong_guesses[scope["client"][0]], time.monotonic()
            for old in [guess for guess, at in guesses.items() if now - at > 60]:
                del guesses[old]
            # A page left open repeats the password that it had. That is one guess, however often it comes.
            if given not in guesses and len(guesses) >= _GUESSES_PER_MINUTE:
                return PlainTextResponse("Too many wrong passwords. Wait a minute.", 429)
            with suppress(ValueError):
                typed = base64.b64decode(given.partition(" ")[2]).partition(b":")[2]
                if hmac.compare_digest(typed, password.encode()):
                    return None
            guesses.setdefault(given, now)
        # Challenged again, a browser would hold the page's polling back, and the page could not say why.
        challenge = {} if given and scope["path"].startswith("/live/") else _CHALLENGE
        return PlainTextResponse("Give any user name, and review.password.", 401, challenge)


def _is_from_the_page(headers: Headers) -> bool:
    """A TLS proxy may drop the port from `Host`. But over TLS, the browser says where a form is from."""
    same_host = headers.get("origin", "").partition("://")[2] == headers["host"]
    return same_host or headers.get("sec-fetch-site") == "same-origin"


def _host(authority: str) -> str | None:
    """In lower case, without its port or brackets."""
    try:
        return None if "@" in authority else urlsplit(f"//{authority}").hostname
    except ValueError:
        return None
