"""One connection to the MQTT broker, driven by the caller's thread."""

import json
import ssl
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge.station.settings import MqttTable

_KEEPALIVE_S = 10  # the broker publishes the last will after half as long again
_REPLY_S = 15.0

Message = tuple[str, Mapping[str, object]]  # topic and payload


class BrokerError(Exception):
    """Its text is the cause, and never holds a secret."""


class _OlderBroker(BrokerError):
    pass


def connect(settings: MqttTable, client_id: str, will: Message | None = None) -> Broker:
    """By MQTT 5 where possible, since in 3.1.1 a broker confirms even a message that it throws away."""
    try:
        return Broker(settings, client_id, will, MQTTProtocolVersion.MQTTv5)
    except _OlderBroker:
        return Broker(settings, client_id, will, MQTTProtocolVersion.MQTTv311)


class Broker:
    """After a `BrokerError` it is closed, and of no more use."""

    def __init__(
        self, settings: MqttTable, client_id: str, will: Message | None, version: MQTTProtocolVersion
    ) -> None:
        self._greeting: ReasonCode | None = None
        self._receipts: dict[int, ReasonCode] = {}
        self._client = client = Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=version, reconnect_on_failure=False
        )
        client.on_connect = lambda _client, _data, _flags, code, _more: setattr(self, "_greeting", code)
        client.on_publish = lambda _client, _data, number, code, _more: self._receipts.update({number: code})
        client.max_inflight_messages_set(10)  # paho's 20 is more than some hosted brokers allow
        if settings.user:
            client.username_pw_set(settings.user, settings.password)
        if will:
            client.will_set(will[0], _encoded(will[1]), qos=1, retain=True)
        self._open(settings)

    def publish(self, messages: Sequence[Message], retain: bool = False) -> None:
        """Returns once the broker has taken on every one."""
        sent = [self._client.publish(topic, _encoded(body), 1, retain).mid for topic, body in messages]
        self._await(lambda: len(self._receipts) == len(sent))
        for number, (topic, _) in zip(sent, messages, strict=True):
            if (receipt := self._receipts.pop(number)).is_failure:
                raise self._failed(f"it does not let this user publish to {topic} ({receipt})")

    def idle(self, seconds: float) -> None:
        """Keeps the connection alive. May return sooner."""
        if self._client.loop(seconds) != MQTTErrorCode.MQTT_ERR_SUCCESS:
            raise self._failed("the connection was closed")

    def close(self) -> None:
        """The broker then drops the last will."""
        self._client.disconnect()
        self.cut()

    def cut(self) -> None:
        if connection := self._client.socket():
            with suppress(OSError):
                connection.close()

    def _open(self, settings: MqttTable) -> None:
        try:
            if settings.tls:
                self._client.tls_set_context(_tls(settings))
            self._client.connect(*settings.broker, keepalive=_KEEPALIVE_S)
        except ssl.SSLCertVerificationError as error:
            raise self._failed(
                f"its certificate is not trusted ({error.verify_message}); check mqtt.ca_file and the host"
            ) from None
        except (OSError, ValueError) as error:
            raise self._failed(getattr(error, "strerror", None) or str(error)) from None
        with suppress(BrokerError):
            self._await(lambda: self._greeting is not None)
        if self._greeting is None or self._greeting == "Unsupported protocol version":
            self.cut()
            raise _OlderBroker("it does not answer as a broker; check the port, and mqtt:// or mqtts://")
        if self._greeting.is_failure:
            raise self._failed(
                f"it refuses the station ({self._greeting}); check mqtt.user and mqtt.password"
            )

    def _await(self, condition: Callable[[], bool]) -> None:
        """A slow broker is given time for as long as receipts keep coming."""
        receipts, deadline = 0, time.monotonic() + _REPLY_S
        while not condition():
            if len(self._receipts) > receipts:
                receipts, deadline = len(self._receipts), time.monotonic() + _REPLY_S
            if time.monotonic() > deadline:
                raise self._failed("it does not answer")
            self.idle(0.5)

    def _failed(self, cause: str) -> BrokerError:
        self.cut()
        return BrokerError(cause)


def _tls(settings: MqttTable) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise BrokerError(f"{settings.ca_file} cannot be used: {cause}; check mqtt.ca_file") from None


def _encoded(payload: Mapping[str, object]) -> str:
    return json.dumps(payload, default=str, separators=(",", ":"))
