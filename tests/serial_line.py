"""For the tests of the links: a serial cable made by socat, and a PLC on it that runs libmodbus."""

import struct
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from firmware_bridge.plc_address import parse_plc_url
from firmware_bridge.plc_link import open_link
from firmware_bridge.plc_target import ModbusTarget
from firmware_bridge.reasons import Reason, Refusal
from firmware_bridge.registers import PlcBlock, StationBlock, Verdict
from tests.command import wait_for
from tests.programs import missing, program
from tools.bench.null_modem import null_modem, rtu_url

REQUEST = PlcBlock(1, 2, 3, 4, 5, 6, 7, 8)
RESULT = StationBlock(1, 2, 3, 4, 5, 6, 7, Verdict.APPROVE, 9, 10, 11, 12)


def target_at(url, unit=1, base=0, **layout):
    return ModbusTarget(parse_plc_url(url), unit, base, **layout)


def link_to(url, unit=1, base=0, timeout_s=10, **layout):
    return open_link(target_at(url, unit, base, **layout), timeout_s)


@contextmanager
def link_lost(cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        yield
    assert refusal.value.reason == Reason.PLC_LINK_LOST


def until_linked(call):
    """Tries again after each lost link, as the daemon does."""

    def attempt():
        with suppress(Refusal):
            return [call()]

    return wait_for(attempt)[0]


def right_reply(request):
    """To a request's unit, function and data. Register n holds n + 1."""
    unit, function, address, count = struct.unpack_from(">BBHH", request)
    if function == 16:
        return request[:6]
    return struct.pack(f">BBB{count}H", unit, function, 2 * count, *range(address + 1, address + count + 1))


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def serial_cable(folder):
    return null_modem(folder, program("socat"))


@contextmanager
def libmodbus_plc(folder):
    """Gives the station's URL, and the TCP port at which the test sees and sets the same registers."""
    if not Path("/usr/include/modbus/modbus.h").exists():
        missing("needs libmodbus: apt install libmodbus-dev")
    plc, source = folder / "libmodbus_plc", Path(__file__).with_name("libmodbus_plc.c")
    subprocess.run([program("gcc"), "-Wall", "-Werror", source, "-o", plc, "-lmodbus"], check=True)
    with serial_cable(folder) as ends, running(plc, ends[1], stdout=subprocess.PIPE) as process:
        yield rtu_url(ends[0]), int(process.stdout.readline())


def mbpoll(port, register, *values, count=1, table=4, unit=1):
    """Reads from `register` on, numbered from 1 as in 40001, or writes `values` there."""
    command = [
        program("mbpoll"),
        "-1",
        "-o",
        10,
        "-a",
        unit,
        "-p",
        port,
        "-t",
        f"{table}:hex",
        "-r",
        register,
    ]
    command += ["127.0.0.1", *values] if values else ["-c", count, "127.0.0.1"]
    printed = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout
    return [int(line.split()[1], 16) for line in printed.splitlines() if line.startswith("[")]
