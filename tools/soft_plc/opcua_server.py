"""An OPC UA server with no logic of its own: the two blocks as two arrays, served from a thread."""

import asyncio
import hmac
import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from asyncua import ua
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.server.server import Server
from asyncua.server.user_managers import UserManager
from asyncua.ua.uaerrors import UaError

from edge.station.ownership import as_owner_of
from firmware_bridge.errors import UserError
from firmware_bridge.opcua_certificates import fingerprint, own_identity
from firmware_bridge.plc_address import OpcUaAddress
from firmware_bridge.plc_target import OpcUaTarget
from firmware_bridge.registers import PlcBlock, StationBlock

logging.getLogger("asyncua").setLevel(logging.CRITICAL + 1)


def loopback_target(identity: Path) -> OpcUaTarget:
    """For a server on any free port, with a password of its own."""
    address, password = OpcUaAddress("127.0.0.1", 0), secrets.token_hex(8)
    nodes = "ns=4;s=MAIN.toStation", "ns=4;s=MAIN.fromStation"
    return OpcUaTarget(address, *nodes, identity, user="coregate", password=password)


class NodeServer:
    """Serves the address, nodes and login of `target`. It trusts any client's certificate.

    Its own certificate is kept in the target's folder, so that a station need pin it only once.
    """

    def __init__(self, target: OpcUaTarget, on_write: Callable[[], None] = lambda: None) -> None:
        with as_owner_of(target.identity):
            self._identity = own_identity(target.identity, "soft-plc")
        self.fingerprint = fingerprint(self._identity.certificate)
        self.target = replace(target, fingerprint=self.fingerprint if target.encrypt else None)
        self.on_write = on_write
        self.lock = threading.RLock()
        self.plc_block = PlcBlock()
        self.station_block = StationBlock()

    @property
    def address(self) -> OpcUaAddress:
        return self.target.address

    @property
    def url(self) -> str:
        return str(self.address)

    @property
    def station_settings(self) -> dict[str, object]:
        """What a station needs to reach this server, by dotted key."""
        keys = ["read_node", "write_node"] + ["fingerprint", "user"] * self.target.encrypt
        chosen = {key: getattr(self.target, key) for key in keys + ["password"] * bool(self.target.user)}
        chosen |= {"url": self.url, "security": "encrypt" if self.target.encrypt else "none"}
        return {f"plc.{key}": value for key, value in chosen.items()}

    def __enter__(self) -> Self:
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        try:
            self._server = self._runner.run(self._listen())
        except (OSError, UaError) as error:
            self._runner.close()
            raise UserError(
                f"Cannot serve at {self.url}. Check plc.read_node and plc.write_node, "
                "and that the address is this PC's and free."
            ) from error
        self._thread = threading.Thread(target=self._runner.get_loop().run_forever, name="opcua", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        loop = self._runner.get_loop()
        loop.call_soon_threadsafe(loop.stop)
        self._thread.join()
        with self._runner:
            self._runner.run(self._server.stop())

    async def _listen(self) -> Server:
        target = self.target
        server = Server(user_manager=_OneUser(target.user, target.password))
        await server.init()
        server.set_endpoint(self.url)
        await server.set_application_uri(self._identity.application_uri)
        server.iserver.certificate, server.iserver.private_key = (
            self._identity.certificate,
            self._identity.key,
        )
        policies = ua.SecurityPolicyType
        server.set_security_policy(
            [policies.Basic256Sha256_SignAndEncrypt if target.encrypt else policies.NoSecurity]
        )
        server.set_identity_tokens([ua.UserNameIdentityToken if target.user else ua.AnonymousIdentityToken])
        await _add_array(server, target.read_node, lambda: self.plc_block.words())
        node_id = await _add_array(server, target.write_node, lambda: self.station_block.words())
        await server.get_node(node_id).set_writable()
        server.set_attribute_value_setter(node_id, self._take_write)
        await server.start()
        assert server.bserver and server.bserver.port
        self.target = replace(target, address=replace(target.address, port=server.bserver.port))
        return server

    def _take_write(self, _node: object, _attribute: object, value: ua.DataValue) -> None:
        assert value.Value
        with self.lock:
            self.station_block = StationBlock.from_words(value.Value.Value)
            self.on_write()


async def _add_array(server: Server, name: str, words: Callable[[], list[int]]) -> ua.NodeId:
    if name.startswith("nsu="):
        uri, _, identifier = name.removeprefix("nsu=").partition(";")
        name = f"ns={await server.register_namespace(uri)};{identifier}"
    node_id = ua.NodeId.from_string(name)

    def now(*_: object) -> ua.DataValue:
        return ua.DataValue(ua.Variant(words(), ua.VariantType.UInt16))

    browse_name = ua.QualifiedName(str(node_id.Identifier), node_id.NamespaceIndex)
    await server.nodes.objects.add_variable_with_id(
        node_id, browse_name, ua.Variant(words(), ua.VariantType.UInt16)
    )
    server.set_attribute_value_callback(node_id, now)
    return node_id


class _OneUser(UserManager):
    def __init__(self, user: str, password: str) -> None:
        self._login = f"{user}\n{password}".encode()

    def get_user(
        self,
        iserver: object,
        username: str | None = None,
        password: str | None = None,
        certificate: Any = None,
    ) -> User | None:
        given = f"{username or ''}\n{password or ''}".encode()
        return User(role=UserRole.User) if hmac.compare_digest(given, self._login) else None
