import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from functools import partial

import pytest

from firmware_bridge.registers import ClosedAs
from tests.bundles import bad_scan, good_scan
from tests.command import COREGATE, coregate
from tests.serial_line import running
from tests.station import Station, station
from tests.structured_text import SOURCE
from tools.soft_plc.opcua_server import NodeServer, loopback_target

SLOW_TURN = {"capture.min_scan_s": 0.3}  # the soft PLC's turn is a little longer than this


@contextmanager
def simulated_plc(line):
    """Gives a function that reads the command's lines up to the first that holds some words."""
    command = *COREGATE, "plc", "simulate", "--config", line.config
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits deafness
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    with running(*command, preexec_fn=hear_ctrl_c, **streams) as process:
        yield lambda words: next(printed for printed in process.stdout if words in printed)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0


def test_block_prints_the_text_that_the_tests_execute():
    assert coregate("plc", "block").stdout == SOURCE


def test_in_folder_mode_it_shows_each_result_as_it_comes(tmp_path):
    with station(tmp_path, "folder", plc=False, start=False) as line, simulated_plc(line) as until:
        until("Waiting for the station")
        line.start()
        until("The station is ready")
        line.deliver(good_scan(1))
        assert until("Result").startswith("Result 1: APPROVE, score 0.")
        line.deliver(good_scan(1))
        assert "DISCARD (could not judge). This scan is a duplicate" in until("Result 2")


def test_in_request_mode_it_says_when_to_put_a_scan_in(tmp_path):
    with (
        station(tmp_path, plc=False, settings=SLOW_TURN) as line,
        simulated_plc(line) as until,
    ):
        assert str(line.inbox) in until("Core 1 has turned")
        line.deliver(bad_scan(1))
        assert "DISCARD (bad core)" in until("Result 1")
        assert "discards" in until("Core 1:")


def test_it_feeds_a_folder_s_scans_and_stops(tmp_path):
    for name, scan in {
        "Roll 1/å.PNG": good_scan(1),
        "Roll 2/å.PNG": bad_scan(1),
        "Roll 2/._å.PNG": b"",
    }.items():
        (tmp_path / "scans" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "scans" / name).write_bytes(scan)
    with station(tmp_path / "station", plc=False, settings=SLOW_TURN) as line:
        printed = coregate("plc", "simulate", "--config", line.config, "--feed", tmp_path / "scans").stdout
        assert [row["closed_as"] for row in line.rows()] == [ClosedAs.REUSED, ClosedAs.DISCARDED]
    decisions = [each for each in printed.splitlines() if ": the PLC" in each]
    assert decisions == ["Core 1: the PLC reuses it.", "Core 2: the PLC discards it."]
    assert {path.read_bytes() for path in line.inbox.iterdir()} == {good_scan(1), bad_scan(1)}


def feed(line, folders, *options):
    """Gives the PLC's decisions."""
    top = line.config.parent.parent / "scans"
    for name, scans in folders.items():
        (top / name).mkdir(parents=True)
        for number, scan in enumerate(scans):
            (top / name / f"{number}.png").write_bytes(scan)
    printed = coregate("plc", "simulate", "--config", line.config, "--feed", top, *options).stdout
    return [each for each in printed.splitlines() if ": the PLC" in each]


def test_it_sends_core_numbers_and_both_ends_and_counts_past_the_check_piece(tmp_path):
    cores = {"a": [good_scan(1), good_scan(2)], "b": [bad_scan(1), good_scan(3)]}
    with station(tmp_path / "st", plc=False, settings=SLOW_TURN | {"check.core_id": 42}) as line:
        decisions = feed(line, cores, "--core", "41", "--ends", "2")
        assert [(row["core_id"], row["position"]) for row in line.rows()] == [
            (41, 1),
            (41, 2),
            (43, 1),
            (43, 2),
        ]
    assert decisions == ["Core 41: the PLC reuses it.", "Core 43: the PLC discards it."]


def test_with_the_proof_it_turns_the_first_end_three_times_and_the_next_once(tmp_path):
    ends = {f"Roll {seed}": [good_scan(seed, turn) for turn in range(3)] for seed in (1, 2)}
    with station(tmp_path / "st", plc=False, settings=SLOW_TURN) as line:
        assert feed(line, ends, "--proof") == ["Core 1: the PLC reuses it.", "Core 2: the PLC reuses it."]
        assert [(row["core_id"], row["same_surface"]) for row in line.rows()] == [
            (1, 3),
            (1, 1),
            (1, 1),
            (2, 2),
        ]


def test_it_serves_opc_ua(tmp_path):
    with NodeServer(loopback_target(tmp_path / "keys")) as server:
        settings = server.station_settings | {"plc.base": None} | SLOW_TURN
    with station(tmp_path / "st", plc=False, settings=settings, start=False) as line:
        shutil.copytree(tmp_path / "keys", line.settings.plc_target.identity, dirs_exist_ok=True)
        line.start()
        assert feed(line, {"a": [good_scan(1)]}) == ["Core 1: the PLC reuses it."]


def test_a_port_in_use_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        line = Station(tmp_path, None, settings={"plc.url": "tcp://{}:{}".format(*other.getsockname())})
        assert "already in use" in coregate("plc", "simulate", "--config", line.config, expect=2).stderr


@pytest.mark.parametrize(
    "options, cause",
    [
        ([], "Name the other end with --url"),
        (["--url", "127.0.0.1"], "must start with tcp://"),
        (["--feed", "nowhere"], "not a folder"),
        (["--feed", "inbox"], "lies in the inbox"),
        (["--feed", "none"], "holds no scans"),
        (["--feed", "one", "--ends", "2"], "in pairs"),
        (["--feed", "one", "--proof"], "too few scans"),
        (["--url", "opc.tcp://127.0.0.1"], "both be OPC UA, or both Modbus"),
    ],
)
def test_other_mistakes_are_named(tmp_path, options, cause):
    line = Station(tmp_path, None, settings={"plc.url": f"rtu://{tmp_path}/tty"})
    (tmp_path / "none").mkdir()
    (tmp_path / "one").mkdir()
    (tmp_path / "one" / "scan.png").touch()
    done = coregate("plc", "simulate", "--config", line.config, *options, expect=2, cwd=tmp_path)
    assert cause in done.stderr
