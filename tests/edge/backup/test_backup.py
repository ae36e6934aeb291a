import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from edge.archive.store import Archive, Shelf
from edge.backup.create import back_up
from edge.backup.restore import check, restore
from firmware_bridge.errors import UserError
from firmware_bridge.reasons import Reason
from tests.bundles import good_scan
from tests.command import coregate, wait_for
from tests.desk import STATION_UID, Desk, needs_root, unplugged_plc
from tests.edge.daemon.test_check_piece import SETTINGS
from tests.edge.daemon.test_check_piece import check as read_piece
from tests.edge.journal.test_damage import filled, rows
from tests.released import copy_station
from tests.station import station

SCAN = hashlib.sha256(b"a scan").hexdigest()
MQTT = '[mqtt]\nurl = "mqtts://127.0.0.1"\nca_file = "{}"\n'


def stocked(folder):
    desk = Desk(folder).configure(unplugged_plc(folder), MQTT.format("ca.pem"))
    desk.config.with_name("ca.pem").write_text("a certificate")
    filled(desk.data_dir, 3).close()
    Archive(desk.data_dir).add(Shelf.APPROVED, SCAN, b"a scan")
    (desk.data_dir / "opcua").mkdir()
    (desk.data_dir / "opcua/station.key").touch(0o600)
    for name in "from-a-later-release.json", "journal.db-2026", "journal.db.old", "labels.db-bak":
        (desk.data_dir / name).write_text("{}")
    return desk


@pytest.fixture
def desk(tmp_path):
    return stocked(tmp_path / "station")


def files(folder):
    found = (
        path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(("-wal", "-shm"))
    )
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def test_a_backup_of_a_running_station_brings_it_back_settling(tmp_path):
    with station(tmp_path / "station") as line:
        assert line.inspect(good_scan(1)).reuse
        wait_for(lambda: any(line.data_dir.glob("archive/*/*.png")))
        count = len(line.rows())
        backup = coregate("backup", tmp_path, "--config", line.config).stdout.strip()
        assert line.inspect(good_scan(2)).reuse
        assert "Stop it first" in coregate("restore", backup, "--config", line.config, expect=2).stderr
        line.kill()
        later = len(line.rows())
        assert "Set aside" in coregate("restore", backup, "--config", line.config).stdout
        [aside] = line.data_dir.glob("set-aside/*/journal.db")
        assert (len(line.rows()), len(rows(aside))) == (count, later)
        line.start()
        wait_for(lambda: "settling" in [event["kind"] for event in line.rows("events")])
        assert any("restored from a backup" in warning for warning in line.status().warnings)
        assert line.inspect(good_scan(3)).reuse


def test_a_restored_station_approves_nothing_until_the_check_piece_has_been_read(tmp_path):
    with station(tmp_path / "station", "folder", SETTINGS) as line:
        read_piece(line, 0.65, 0)
        wait_for((line.data_dir / "check_piece.json").exists)
        backup = coregate("backup", tmp_path, "--config", line.config).stdout.strip()
        line.stop()
        assert "Scan the check piece" in coregate("restore", backup, "--config", line.config).stdout
        assert "was restored" in coregate("check", "--config", line.config, expect=1).stdout
        line.start()
        assert line.inspect(good_scan(5)).reason is Reason.CHECK_FAILED
        read_piece(line, 0.65, 1)
        assert line.inspect(good_scan(6)).reuse


def test_a_replacement_pc_gets_every_stored_thing_and_the_settings(desk, tmp_path):
    new = tmp_path / "new"
    restore(back_up(desk.config, tmp_path).folder, new / "station.toml")
    before, after = files(desk.config.parent), files(new)
    assert {name for name in before if before[name] != after[name]} <= {
        "data/journal.db",
        "data/journal-last-seen.json",
    }
    assert rows(new / "data/journal.db") == rows(desk.data_dir / "journal.db")
    assert (new / "inbox").is_dir()
    assert (new / "data/opcua/station.key").stat().st_mode & 0o077 == 0


def test_a_station_of_release_1_comes_through_whole(tmp_path):
    old, new = copy_station(tmp_path / "old"), tmp_path / "new/station.toml"
    restore(back_up(old, tmp_path).folder, new)
    listed = [coregate("log", "list", "--json", "--config", config).stdout for config in (old, new)]
    assert listed[0] == listed[1] != ""


def test_a_restore_deletes_nothing(desk, tmp_path):
    backup = back_up(desk.config, tmp_path).folder
    desk.config.write_text(desk.config.read_text() + "# edited since")
    (desk.data_dir / "newer.txt").write_text("since the backup")
    before = files(desk.config.parent)
    restore(backup, desk.config)
    restore(backup, desk.config)
    assert set(before.values()) <= set(files(desk.config.parent).values())
    assert not (desk.data_dir / "newer.txt").exists()
    assert "edited" not in desk.config.read_text()


def test_an_archive_on_another_disk_is_backed_up_and_stays_there(desk, tmp_path):
    archive = Archive(desk.data_dir)
    archive.folder.symlink_to(archive.folder.rename(tmp_path / "large-disk"))
    backup = back_up(desk.config, tmp_path).folder
    archive.find(SCAN).unlink()
    restore(backup, desk.config)
    assert (tmp_path / f"large-disk/approved/{SCAN}.png").read_bytes() == archive.read(SCAN) == b"a scan"


def test_a_backup_that_was_cut_short_is_cleared_by_the_next_but_one_under_way_is_not(desk, tmp_path):
    def try_another(names):
        with pytest.raises(UserError, match="under way"):
            back_up(desk.config, tmp_path)
        return names

    ours, others = (
        tmp_path / f".coregate-backup-{name}-20260101-000000.unfinished" for name in ("Såg-1", "B")
    )
    for folder in ours, others:
        folder.mkdir()
    assert check(back_up(desk.config, tmp_path, try_another).folder) == []
    assert (ours.exists(), others.exists()) == (False, True)


def test_this_pcs_settings_can_be_kept(desk, tmp_path):
    other = Desk(tmp_path / "other").configure("tcp://127.0.0.1:5020")
    settings = other.config.read_text()
    restore(back_up(desk.config, tmp_path).folder, other.config, keep_settings=True)
    assert (other.config.read_text(), len(rows(other.data_dir / "journal.db"))) == (settings, 3)


def test_a_scan_that_is_labelled_during_the_backup_is_in_it(desk, tmp_path):
    def label_then(names):
        Archive(desk.data_dir).keep_for_good(SCAN)
        return names

    assert f"data/archive/labelled/{SCAN}.png" in back_up(desk.config, tmp_path, label_then).contents.files


def test_damage_at_the_station_is_named_and_the_rest_is_saved(desk, tmp_path):
    Archive(desk.data_dir).find(SCAN).write_bytes(b"a scam")
    (desk.data_dir / "labels.db").write_bytes(b"rot" * 999)
    done = coregate("backup", tmp_path, "--config", desk.config, expect=1)
    assert f"{SCAN}.png is damaged" in done.stderr
    assert "labels.db is damaged" in done.stderr
    assert check(Path(done.stdout.strip())) == []


@pytest.mark.parametrize("name", ["data/journal.db", "settings/station.toml", "backup.json"])
def test_a_damaged_backup_changes_nothing(desk, tmp_path, name):
    backup = back_up(desk.config, tmp_path).folder
    (backup / name).write_bytes((backup / name).read_bytes()[:-1])
    (desk.data_dir / "station.lock").touch()
    before = files(desk.config.parent)
    with pytest.raises(UserError, match="damaged"):
        restore(backup, desk.config)
    assert files(desk.config.parent) == before


def test_a_damaged_scan_in_a_backup_costs_only_itself(desk, tmp_path):
    backup, name = back_up(desk.config, tmp_path).folder, f"data/archive/approved/{SCAN}.png"
    (backup / name).write_bytes(b"a scam")
    assert name in coregate("restore", "--check", backup, expect=1).stdout
    assert restore(backup, desk.config).damaged == [name]
    assert Archive(desk.data_dir).find(SCAN) is None


def test_a_backup_writes_nowhere_but_in_the_stations_folders(desk, tmp_path):
    elsewhere = tmp_path / "elsewhere.pem"
    elsewhere.write_text("a certificate")
    backup = back_up(desk.configure(unplugged_plc(tmp_path), MQTT.format(elsewhere)).config, tmp_path).folder
    elsewhere.unlink()
    assert str(elsewhere) in restore(backup, desk.config).to_do[0]
    assert not elsewhere.exists()
    listed = json.loads((backup / "backup.json").read_text())
    listed["files"]["data/../../stray"] = listed["files"]["data/journal.db"]
    (backup / "backup.json").write_text(json.dumps(listed))
    with pytest.raises(UserError, match="damaged"):
        restore(backup, desk.config)


def test_mistaken_places_are_named(desk, tmp_path):
    for into, said in (desk.data_dir, "lies inside"), (tmp_path / "unmounted", "not a folder"):
        with pytest.raises(UserError, match=said):
            back_up(desk.config, into)
    backup = back_up(desk.config, tmp_path).folder
    with pytest.raises(UserError, match=f"Did you mean {backup}"):
        restore(tmp_path, desk.config)
    with (desk.data_dir / "huge").open("wb") as sparse:
        sparse.truncate(2 * shutil.disk_usage(tmp_path).free)
    with pytest.raises(UserError, match="can spare"):
        back_up(desk.config, tmp_path)
    assert list(tmp_path.glob("*coregate-backup*")) == [backup]


def test_no_daemon_starts_on_a_restore_that_was_cut_short(desk, tmp_path, monkeypatch):
    backup = back_up(desk.config, tmp_path).folder
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("edge.backup.restore.record_loss", lambda *_: 1 / 0)
        restore(backup, desk.config)
    assert "cut short" in coregate("run", "--config", desk.config, expect=2).stderr
    restore(backup, desk.config)
    assert not list(desk.data_dir.glob(".restore*"))


@needs_root
def test_root_leaves_the_data_to_the_stations_user(tmp_path):
    with tempfile.TemporaryDirectory() as folder:
        desk = stocked(Path(folder))
        for path in desk.config.parent, *desk.config.parent.rglob("*"):
            os.chown(path, STATION_UID, STATION_UID)
        restore(back_up(desk.config, tmp_path).folder, desk.config)
        assert {path.stat().st_uid for path in desk.data_dir.rglob("*")} == {STATION_UID}
