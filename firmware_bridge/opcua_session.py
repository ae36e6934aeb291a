"""One OPC UA session with a PLC: the secure channel, the login, and the two arrays of words."""

import socket
from collections.abc import Sequence
from contextlib import suppress

from asyncua import ua
from asyncua.client.client import Client
from asyncua.crypto import security_policies, uacrypto
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.uaerrors import UaError
from cryptography import x509

from firmware_bridge.opcua_certificates import fingerprint, is_pinned, own_identity
from firmware_bridge.plc_target import OpcUaTarget
from firmware_bridge.plc_wire import reset_on_close
from firmware_bridge.registers import WORD_MAX, PlcBlock, StationBlock

# The strongest first. The older ones, which sign with SHA-1, are withdrawn from the standard.
_POLICIES = (
    security_policies.SecurityPolicyAes256Sha256RsaPss,
    security_policies.SecurityPolicyBasic256Sha256,
    security_policies.SecurityPolicyAes128Sha256RsaOaep,
)
_ENCRYPT = ua.MessageSecurityMode.SignAndEncrypt
_HANDSHAKE_STEP_S = 10.0  # a small PLC needs seconds for its RSA
_SESSION_TIMEOUT_MS = 10_000  # a PLC has few sessions, and keeps each cut one for this long
_NEVER_S = 1e9
_WORD_TYPES = ua.VariantType.UInt16, ua.VariantType.Int16


class Unsuitable(Exception):
    """The PLC answers, but is not set up as the settings say."""


class Session:
    def __init__(self, target: OpcUaTarget) -> None:
        self._target = target
        # The station's own reads show whether the PLC is there, so the library's watchdog need not ask.
        self._client = client = Client(str(target.address), _HANDSHAKE_STEP_S, watchdog_intervall=_NEVER_S)
        client.name = client.description = "coregate"
        client.application_uri = client.product_uri = "urn:coregate"
        client.session_timeout = _SESSION_TIMEOUT_MS
        self._nodes: dict[str, ua.NodeId] = {}
        self._write_type = ua.VariantType.UInt16

    async def open(self) -> None:
        await self._choose_security(await self._client.connect_and_get_server_endpoints())
        try:
            await self._client.connect()
        except AssertionError:  # how asyncua ends when the server declines to open the secure channel
            ua.StatusCode("BadSecurityChecksFailed").check()
        if connection := self._socket():
            reset_on_close(connection)
        for key, name in ("read_node", self._target.read_node), ("write_node", self._target.write_node):
            self._nodes[key] = await self._node_id(name)
        self._write_type = (await self._read_array("write_node", StationBlock.SIZE)).VariantType

    async def read_plc_words(self) -> list[int]:
        return _words(await self._read_array("read_node", PlcBlock.SIZE))

    async def read_station_words(self) -> list[int]:
        return _words(await self._read_array("write_node", StationBlock.SIZE))

    async def write_station_words(self, words: list[int]) -> None:
        if self._write_type == ua.VariantType.Int16:
            words = [(word ^ 0x8000) - 0x8000 for word in words]
        # The value alone: an S7-1500 refuses a write that also bears a status or a time.
        value = ua.DataValue(ua.Variant(words, self._write_type), StatusCode=None)
        item = ua.WriteValue(self._nodes["write_node"], AttributeIds.Value, Value=value)
        [status] = await self._client.uaclient.write(ua.WriteParameters([item]))
        if not status.is_good():
            raise Unsuitable(f"it does not let this user write to plc.write_node ({status.name})")

    async def log_out(self) -> None:
        await self._client.disconnect()

    def cut(self) -> None:
        """Drops the connection, and whatever is still waiting to be sent."""
        if (protocol := self._client.uaclient.protocol) and protocol.transport:
            protocol.transport.abort()

    def _socket(self) -> socket.socket | None:
        protocol = self._client.uaclient.protocol
        return protocol.transport.get_extra_info("socket") if protocol and protocol.transport else None

    async def _choose_security(self, endpoints: Sequence[ua.EndpointDescription]) -> None:
        """Anyone could have sent this list, so nothing secret is sent unless it names the pinned key."""
        target, client = self._target, self._client
        if not target.encrypt:
            if not any(each.SecurityMode == ua.MessageSecurityMode.None_ for each in endpoints):
                raise Unsuitable('it takes only secure connections; remove plc.security = "none"')
            return
        offered = {each.SecurityPolicyUri: each for each in endpoints if each.SecurityMode == _ENCRYPT}
        policy = next((each for each in _POLICIES if each.URI in offered), None)
        if policy is None:
            raise Unsuitable("it offers no encryption; in the PLC, turn on Basic256Sha256, Sign & Encrypt")
        theirs = uacrypto.x509_from_der(offered[policy.URI].ServerCertificate)
        if theirs is None:
            raise Unsuitable("it offers encryption but no certificate; in the PLC, make the server one")
        if not is_pinned(theirs, target.fingerprint):
            raise Unsuitable(_how_to_pin(theirs, target.fingerprint))
        own = own_identity(target.identity)
        client.application_uri = own.application_uri
        client.security_policy = policy(theirs, own.certificate, own.key, _ENCRYPT)
        client.uaclient.set_security(client.security_policy)
        if target.user:
            client.set_user(target.user)
            client.set_password(target.password)

    async def _node_id(self, name: str) -> ua.NodeId:
        """A namespace's number may change with the PLC's program, so its URI is looked up each time."""
        if name.startswith("nsu="):
            uri, _, identifier = name.removeprefix("nsu=").partition(";")
            if uri not in (namespaces := await self._client.get_namespace_array()):
                raise Unsuitable(f"it has no namespace {uri}, only {', '.join(namespaces)}")
            name = f"ns={namespaces.index(uri)};{identifier}"
        with suppress(UaError):
            return ua.NodeId.from_string(name)
        raise Unsuitable(f"{name} is not a node id")

    async def _read_array(self, key: str, size: int) -> ua.Variant:
        request = ua.ReadParameters(
            MaxAge=0,  # never from the server's cache
            TimestampsToReturn=ua.TimestampsToReturn.Neither,
            NodesToRead=[ua.ReadValueId(self._nodes[key], AttributeIds.Value)],
        )
        [result] = await self._client.uaclient.read(request)
        if result.StatusCode is not None and not result.StatusCode.is_good():
            raise Unsuitable(f"it gives no sure value for plc.{key} ({result.StatusCode.name})")
        array = result.Value or ua.Variant()
        if not isinstance(array.Value, list):
            raise Unsuitable(f"plc.{key} must be an array of {size} words, but is no array")
        if array.VariantType not in _WORD_TYPES or len(array.Value) != size:
            found = f"{len(array.Value)} of {array.VariantType.name}"
            raise Unsuitable(f"plc.{key} must be an array of {size} words (UINT, WORD or INT), not {found}")
        return array


def _words(array: ua.Variant) -> list[int]:
    return [word & WORD_MAX for word in array.Value]


def _how_to_pin(certificate: x509.Certificate, pin: str | None) -> str:
    trouble = "is not the pinned one" if pin else "is not pinned yet"
    return (
        f"its certificate {trouble}. It is for {certificate.subject.rfc4514_string()!r}, with the SHA-1 "
        f"thumbprint {fingerprint(certificate, 'sha1')}. If the PLC's own tool shows the same, "
        f'put fingerprint = "{fingerprint(certificate)}" under [plc]'
    )
