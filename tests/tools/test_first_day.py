"""The manual's way from an empty station to LIVE on a written rule, and on to a changed limit."""

from dataclasses import replace

from firmware_bridge.reasons import Reason
from firmware_bridge.registers import Verdict
from firmware_bridge.scan_file import encode
from tests.bundles import core_scan
from tests.command import coregate, json_lines, wait_for
from tests.station import station

DEFAULT_POLICY = {"station.allow_simulated": False, "station.max_false_approve": 0.05}


def scan(depth_mm, core, turn=0, length_mm=30):
    """Without the simulator's tag, which default settings would keep in shadow."""
    return encode(replace(core_scan(depth_mm, core, length_mm, turn), simulated=False), compress_level=1)


def test_thirty_scans_and_a_written_rule_take_an_empty_station_live(tmp_path):
    cores, first, tighter = tmp_path / "cores", tmp_path / "first.zip", tmp_path / "tighter.zip"
    with station(tmp_path / "station", "folder", DEFAULT_POLICY | {"station.shadow": True}, False) as line:
        at = "--config", line.config
        line.plc.existing_ok = True
        for core in range(1, 11):
            for turn in range(3):
                gathered = line.inspect(scan(0.5 + 0.1 * core, core, turn, 24 + core), core_id=core)
                assert (gathered.verdict, gathered.reuse) == (Verdict.SHADOW_BAD_CORE, True)
        wait_for(lambda: len(list(line.data_dir.glob("archive/*/*.png"))) == 30)
        said = coregate("status", *at).stdout
        assert "State     gathering scans" in said
        assert "fault" not in said.lower()

        coregate("log", "export", "--dataset", cores, "--unlabelled", *at)
        coregate("train", cores, "--limit", "depth_mm=1.2", "--limit", "length_mm=45", "--out", first)
        coregate("bundle", "install", first, "--trust", *at)
        line.stop()
        line.config.write_text(line.config.read_text().replace("shadow = true", "shadow = false"))
        line.start()
        assert "LIVE" in coregate("status", *at).stdout
        assert line.inspect(scan(0.95, 11), core_id=11).verdict == Verdict.APPROVE
        assert line.inspect(scan(1.25, 12)).reason is Reason.WORN
        assert line.inspect(scan(0.8, 13, length_mm=48)).reason is Reason.WORN

        coregate("limit", first, "depth_mm=0.9", "--out", tighter)
        replayed = json_lines(coregate("log", "replay", "--bundle", tighter, "--json", *at).stdout)
        assert [(each["verdict"], each["changed"]) for each in replayed if each["core_id"] == 11] == [
            ("discard", True)
        ]
        coregate("bundle", "install", tighter, *at)
        wait_for(lambda: any("depth_mm from 1.2 to 0.9" in event["detail"] for event in line.rows("events")))
        assert line.inspect(scan(0.95, 14)).reason is Reason.WORN
