"""Against a stand-in for systemd, in a root of the test's own. `python -m tests.vm` tries the real one."""

import itertools
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from edge.bundles.store import BundleStore
from edge.journal.writer import JournalWriter
from edge.station.settings import load_settings
from edge.station.status import Fault, RunningBundle, Status, StatusServer
from firmware_bridge.errors import UserError
from firmware_bridge.registers import BLOCK_MARK, PlcBlock
from tests.desk import bundle_of
from tests.edge.journal.test_migration import query
from tests.released import copy_station
from tools import install
from tools.appliance.activate import DAEMON, SHIPPED, Options, Pc, activate
from tools.soft_plc.server import RegisterServer

SYSTEMD = Path(__file__).parents[3] / "systemd"
SETTINGS = '[station]\ndata_dir = "."\n[capture]\nmode = "folder"\n[plc]\nurl = "rtu:///none"\nbase = 0\n'
WELL = Status("ready", bundles=[RunningBundle(0, "0123456789ab", False, "SHADOW")])


class Machine:
    """Each release's daemon reports the status that it was given, or fails to start with an exception."""

    def __init__(self, root):
        self.root, self.pc = root, Pc(root, self._run, patience_s=0, probation_s=0)
        self.settings, self.running, self._behaviours = SETTINGS, None, {}
        self.enabled = False

    def install(self, name, behaviour=WELL, **options):
        release = self.root / "opt/coregate/releases" / name
        shutil.copytree(SYSTEMD, release / SHIPPED)
        (release / SHIPPED / DAEMON).write_text(name)
        self._behaviours[name] = behaviour
        return activate(release, self.pc, Options(**{"confirm_address": True} | options))

    def state(self):
        unit = (self.root / "etc/systemd/system" / DAEMON).read_text()
        return self.running, unit, sorted(path.name for path in self.root.glob("opt/coregate/releases/*"))

    def _run(self, program, verb, *rest):
        if verb == "init":
            self.pc.config.parent.mkdir()
            self.pc.config.write_text(self.settings)
        elif verb == "is-active" and not self.running:
            raise UserError("inactive")
        elif verb in ("enable", "disable") and DAEMON in rest:
            self.enabled = verb == "enable"
        elif verb == "stop":
            self.running = None
        elif verb == "restart" and DAEMON in rest:
            self.running, name = None, self.pc.current.resolve().name
            if isinstance(behaviour := self._behaviours[name], BaseException):
                raise behaviour
            self.running = name
            behaviour = behaviour() if callable(behaviour) else behaviour
            StatusServer(
                load_settings(self.pc.config).station.data_dir, lambda: (behaviour, time.monotonic())
            )


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr("os.sync", lambda: None)  # it would wait for every other test's writes
    return Machine(tmp_path)


def test_upgrades_keep_the_settings_and_one_earlier_release(machine):
    assert "running" in machine.install("a")
    machine.pc.config.write_text(SETTINGS + "# edited")
    machine.install("b")
    machine.install("c")
    assert machine.state() == ("c", "c", ["b", "c"])
    assert machine.pc.config.read_text().endswith("# edited")
    assert (
        len([path for path in machine.root.glob("etc/**/*") if path.is_file()])
        == len([*SYSTEMD.iterdir()]) + 1
    )


def test_incomplete_settings_are_named_and_nothing_starts(machine):
    machine.settings = SETTINGS.replace("base = 0", "")
    assert "plc.base is required" in machine.install("a")
    assert machine.state() == (None, "a", ["a"])


@pytest.mark.parametrize(
    "behaviour",
    [
        UserError("it exits"),
        KeyboardInterrupt(),
        replace(WELL, bundles=[]),
        replace(WELL, faults=[Fault("journal_failed", "The journal cannot be written", "")]),
    ],
)
def test_a_failed_upgrade_leaves_the_old_release_running(machine, behaviour):
    machine.install("a")
    with pytest.raises((UserError, KeyboardInterrupt)):
        machine.install("b", behaviour)
    assert machine.state() == ("a", "a", ["a"])


def test_a_release_that_keeps_restarting_has_failed(machine, monkeypatch):
    machine.install("a")
    pids = itertools.count()
    monkeypatch.setattr("tools.appliance.activate.ask_status", lambda *_, **__: replace(WELL, pid=next(pids)))
    with pytest.raises(UserError, match="did not stay up"):
        machine.install("b")
    assert machine.state() == ("a", "a", ["a"])


def test_a_fault_that_stood_before_does_not_block_an_upgrade(machine):
    no_plc = replace(WELL, faults=[Fault("plc_link_lost", "No link", "")])
    machine.install("a", no_plc)
    machine.install("b", no_plc)
    assert machine.running == "b"


def test_a_running_station_is_not_stopped_for_settings_that_would_not_load(machine):
    machine.install("a")
    machine.pc.config.write_text(SETTINGS + "bsae = 1")
    with pytest.raises(UserError, match="bsae is not a setting"):
        machine.install("b")
    assert machine.state() == ("a", "a", ["a"])


def test_wheels_of_two_releases_are_refused(tmp_path):
    for version in "0.1.0", "0.2.0":
        (tmp_path / f"coregate-{version}-py3-none-any.whl").touch()
    with pytest.raises(install.InstallError, match="2 wheels of coregate"):
        install.build_release(tmp_path, tmp_path / "release")
    with pytest.raises(install.InstallError, match="not empty"):
        install.pack(tmp_path)


@pytest.mark.parametrize(("mark", "starts"), [(BLOCK_MARK, True), (0, False)])
def test_a_new_station_starts_only_where_the_plc_shows_the_block(machine, mark, starts):
    writes = []
    with RegisterServer(on_write=lambda: writes.append(1)) as plc:
        plc.plc_block = PlcBlock(block_mark=mark)
        machine.settings = SETTINGS.replace("rtu:///none", plc.url)
        said = machine.install("a", confirm_address=False)
    assert (bool(machine.running), machine.enabled, writes) == (starts, starts, [])
    assert starts or "registers 8 to 23" in said


@pytest.mark.parametrize(("answer", "running"), [("yes", "a"), ("", None)])
def test_a_technician_can_vouch_for_the_address(machine, monkeypatch, answer, running):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: answer)
    with RegisterServer() as plc:
        machine.settings = SETTINGS.replace("rtu:///none", plc.url)
        machine.install("a", confirm_address=False)
    assert machine.running == running


@pytest.fixture
def released(machine):
    """A LIVE station of release 1, which is stopped. Gives its bundle store."""
    machine.install("a")
    machine.running = None
    shutil.copytree(copy_station(machine.root / "old").parent, machine.pc.config.parent, dirs_exist_ok=True)
    return BundleStore(load_settings(machine.pc.config).station.data_dir)


def new_bundles(machine, store):
    shutil.rmtree(store.data_dir / "archive")  # whose scans are of another size than the test bundle takes
    (machine.root / "new.zip").write_bytes(bundle_of(1).data)
    return {"bundles": [(recipe, machine.root / "new.zip") for recipe in store.active()], "trust": True}


def test_a_live_station_is_not_taken_to_shadow_unasked(machine, released):
    with pytest.raises(UserError, match=r"is LIVE.*--bundle FILE.*--allow-shadow"):
        machine.install("b")
    assert machine.state() == (None, "a", ["a"])
    machine.install("c", allow_shadow=True, confirm_address=False)
    assert machine.running == "c"


def test_a_running_station_says_itself_whether_it_is_live(machine, released):
    live = replace(WELL, bundles=[RunningBundle(2, released.active()[2], True, "LIVE")])
    machine.install("b", live, allow_shadow=True)
    with pytest.raises(UserError, match="--bundle 2=FILE"):
        machine.install("c")
    assert machine.running == "b"


def test_new_bundles_go_in_with_the_release(machine, released):
    machine.install("b", **new_bundles(machine, released))
    assert set(released.active().values()) == {bundle_of(1).id}


def test_a_failed_upgrade_hands_back_the_journal_and_the_bundles_as_release_1_reads_them(machine, released):
    def migrate_and_hang():
        writer = JournalWriter(released.data_dir)
        writer.open()
        writer.close()
        return Status("starting")

    def stored():
        tables = "SELECT * FROM inspections", "PRAGMA user_version"
        rows = [query(released.data_dir / "journal.db", sql) for sql in tables]
        return released.active(), released.signers(), rows

    before = stored()
    with pytest.raises(UserError, match="is starting"):
        machine.install("b", migrate_and_hang, **new_bundles(machine, released))
    assert (machine.running, stored()) == ("a", before)


def test_the_installer_finds_the_projects_python_behind_a_script(tmp_path, monkeypatch):
    version = (install.HERE.parent / ".python-version").read_text().strip()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(install.InstallError, match=f"python{version} is not on the PATH"):
        install.find_python()
    (script := tmp_path / f"python{version}").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    script.chmod(0o755)
    assert install.find_python() == Path(sys.executable).resolve()


def test_the_installer_refuses_a_python_that_the_units_hide():
    install.check_visible(Path("/opt/python3.14/bin/python3.14"))
    with pytest.raises(install.InstallError, match="may not read /home/"):
        install.check_visible(Path("/home/mill/.local/bin/python3.14"))
