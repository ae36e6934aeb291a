"""The FTP port, the PLC and the broker. While a daemon runs, it holds the first two and is asked instead."""

import secrets
from collections.abc import Iterator

from edge.doctor.finding import Finding, Grade
from edge.station.ownership import as_owner_of
from edge.station.settings import Settings
from edge.station.status import NOT_RESPONDING, STOPPED, Fault, Status
from firmware_bridge.ftp_intake import FtpIntake
from firmware_bridge.opcua_certificates import fingerprint, own_identity
from firmware_bridge.plc_link import look_at
from firmware_bridge.plc_target import OpcUaTarget
from firmware_bridge.reasons import Reason, Refusal
from firmware_bridge.registers import BLOCK_MARK, ClosedAs, is_free_for_station

_UNKNOWN = Finding(
    Grade.WARNING, "Not checked: the daemon holds it, and does not answer", "See daemon, below."
)


def check_ftp(settings: Settings, status: Status) -> Iterator[Finding]:
    if (ftp := settings.ftp) is None:
        yield Finding(Grade.UNUSED, "No [ftp] table: something else must put scans in the inbox")
    elif status.state == NOT_RESPONDING:
        yield _UNKNOWN
    elif status.state == STOPPED:
        intake = FtpIntake(ftp.listen, ftp.port, ftp.user, ftp.password, settings.capture.inbox)
        intake.start()
        intake.stop()
        yield Finding(Grade.OK, f"{ftp.listen}:{ftp.port} is free for the server")
    else:
        well = Finding(Grade.OK, f"The daemon listens on {ftp.listen}:{ftp.port} for user {ftp.user}")
        yield _fault(status, Reason.FTP_FAILED) or well


def check_plc(settings: Settings, status: Status) -> Iterator[Finding]:
    target, url = settings.plc_target, settings.plc.url
    if isinstance(target, OpcUaTarget):
        yield _security(target)
    if status.state == NOT_RESPONDING:
        yield _UNKNOWN
    elif status.state == STOPPED:
        yield from _read_plc(settings)
    elif foreign := _fault(status, Reason.FOREIGN_REGISTERS):
        yield foreign
    elif status.plc_connected:
        mark = "; the function block's mark is there" if status.plc_has_block else ""
        yield Finding(Grade.OK, f"The daemon is connected to {url}{mark}")
    else:
        lost = Reason.PLC_LINK_LOST
        yield _fault(status, lost) or Finding(Grade.FAILED, f"{lost.text} at {url}", lost.remedy)


def _security(target: OpcUaTarget) -> Finding:
    if not target.encrypt:
        return Finding(
            Grade.WARNING,
            "The link is neither signed nor encrypted, so anyone on its network can forge an approval",
            'Remove plc.security = "none".',
        )
    with as_owner_of(target.identity):
        own = own_identity(target.identity)
    thumbprint, until = fingerprint(own.certificate, "sha1"), own.certificate.not_valid_after_utc
    return Finding(
        Grade.OK,
        f"The PLC must trust {own.path}: SHA-1 thumbprint {thumbprint}, valid until {until:%Y-%m-%d}",
    )


def _read_plc(settings: Settings) -> Iterator[Finding]:
    url, keys = settings.plc.url, "plc.base" if settings.plc.base is not None else "the two nodes in [plc]"
    try:
        block, own_words = look_at(settings.plc_target)
    except Refusal as refusal:  # as a finding, so that the line on the certificate is shown too
        yield Finding.of(Fault.of(refusal))
        return
    answers = f"{url} answers: request {block.request_id}, recipe {block.recipe}"
    if not is_free_for_station(own_words):
        found = " ".join(map(str, own_words))
        text = f"{url} answers, but offsets 8 to 23 hold another program's data: {found}"
        yield Finding(Grade.FAILED, text, f"Check {keys}. The daemon does not write over them.")
    elif block.closed_as not in (0, *ClosedAs) or block.block_mark not in (0, BLOCK_MARK):
        found = " ".join(map(str, block.words()))
        text = f"{url} answers, but offsets 0 to 7 seem to have another use: {found}"
        yield Finding(Grade.FAILED, text, f"Check {keys} before you start the daemon.")
    elif block.block_mark != BLOCK_MARK:
        yield Finding(
            Grade.WARNING,
            f"{answers}. Offset 7 lacks the function block's mark, and outputs that are off read zero too",
            f"Load the block from `coregate plc block`, or check {keys} before you start the daemon.",
        )
    else:
        yield Finding(Grade.OK, f"{answers}; the function block's mark is there")


def check_mqtt(settings: Settings) -> Iterator[Finding]:
    """Under a name and a topic of its own, so that neither the daemon nor a subscriber is disturbed."""
    if (mqtt := settings.mqtt) is None:
        yield Finding(Grade.UNUSED, "No [mqtt] table: results are not published")
        return
    from edge.mqtt.broker import BrokerError, connect
    from edge.mqtt.publisher import topic_root

    if mqtt.password and not mqtt.tls:
        yield Finding(Grade.WARNING, "The broker's password is sent unencrypted", "Use mqtts:// in mqtt.url.")
    root = topic_root(settings)
    try:
        broker = connect(mqtt, f"coregate{secrets.token_hex(7)}")
        broker.publish([(f"{root}/doctor", {"station": settings.station.name})])
        broker.close()
    except BrokerError as error:
        yield Finding(
            Grade.FAILED, f"No link to {mqtt.url}: {error}", "Check the broker and the [mqtt] settings."
        )
    else:
        yield Finding(Grade.OK, f"{mqtt.url} takes messages under {root}/")


def _fault(status: Status, reason: Reason) -> Finding | None:
    return next((Finding.of(fault) for fault in status.faults if fault.reason == reason.key), None)
