"""What happens to the station under qemu, in order. Each step builds on those before."""

import hashlib
import json
import secrets
import shlex
import shutil
from contextlib import contextmanager

from tests.bundles import good_scan
from tests.command import coregate, json_lines, wait_for
from tests.desk import STRANGER, bundle_of
from tests.vm.guest import PATIENCE_S, format_stick, host

SEEDS = 5  # of good scans. As many again are spare
SETTINGS = "/etc/coregate/station.toml"
SOFT_PLC = "/srv/new/built/bin/coregate plc simulate"
TO_OPC_UA_AND_MQTT = r"""
/^\(unit\|base\|read_table\|pause_s\|security\) =/d
s|^url = "tcp.*|url = "opc.tcp://127.0.0.1:4840"\nsecurity = "none"|
/opc.tcp/a read_node = "ns=2;s=R"\nwrite_node = "ns=2;s=W"
$a [mqtt]\nurl = "mqtt://localhost"
"""
UPLOAD = f"""
import ftplib, sys, tomllib
ftp = tomllib.load(open("{SETTINGS}", "rb"))["ftp"]
with ftplib.FTP(ftp["listen"], ftp["user"], ftp["password"]) as server:
    server.storbinary("STOR scan.png", open(sys.argv[1], "rb"))
"""


def lay_out(root):
    srv = root / "srv"
    (srv / "first.zip").write_bytes(bundle_of(1).data)
    (srv / "upload.py").write_text(UPLOAD)
    (srv / "opcua.sed").write_text(TO_OPC_UA_AND_MQTT)
    for seed in range(2 * SEEDS):
        (srv / f"good-{seed}.png").write_bytes(good_scan(seed))


def start_soft_plc(guest):
    guest.run("systemctl stop soft-plc; systemctl reset-failed; systemd-run --unit soft-plc " + SOFT_PLC)


def staged(guest, built, *options):
    """Puts a built release where the installer's first half would. Returns the command of the second half.

    Emulated, the first half takes many minutes, so only the last step of all runs it.
    """
    release = f"/opt/coregate/releases/{built}"
    guest.run(f"mkdir -p {release} && cp -al /srv/{built}/built/. {release}")
    guest.run(f"sed -i '1c#!{release}/bin/python' {release}/bin/coregate")
    arguments = [shlex.quote(json.dumps(each)) for each in options]
    return " ".join([f"{release}/bin/python -I -m tools.appliance.activate", *arguments])


def wipe(guest):
    """Leaves only the user and the units, and what lies in /srv."""
    guest.run("systemctl disable --now coregate coregate-review")
    guest.run("rm -r /opt/coregate /var/lib/coregate/* /etc/coregate/*")


def upload(guest, seed):
    guest.run(f"python3 /srv/upload.py /srv/good-{seed}.png")


def pid(guest):
    return guest.run("systemctl show --value -p MainPID coregate")


def active_bundle(guest):
    return json.loads(guest.run("coregate bundle show --json"))["id"]


def await_ready(guest):
    guest.until("coregate status | grep -E '^State +ready'")


def await_page(guest, path):
    guest.until(f"python3 -c \"import urllib.request as r; r.urlopen('http://127.0.0.1:8080/{path}')\"")


def approves(guest, seed):
    """A scan goes in by FTP on port 21, and the soft PLC reads an approval. Returns the scans that stand.

    A busy host can hold the emulated PC up for longer than a heartbeat may take. The station then rightly
    withdraws its verdict, and another scan is sent.
    """
    approvals = "$(journalctl -u soft-plc -o cat | grep -c ': APPROVE')"
    hold_ups = "$(journalctl -u coregate -o cat | grep -c 'was held up')"
    for each in seed, seed + SEEDS:
        await_ready(guest)
        approved, held_up = guest.run(f"echo {approvals} {hold_ups}").split()
        upload(guest, each)
        guest.until(f"test {approvals} -gt {approved} || test {hold_ups} -gt {held_up}")
        if guest.run(f"echo {approvals}") != approved:
            return standing_scans(guest)
    raise AssertionError("The PC was held up twice")


def standing_scans(guest):
    rows = json_lines(guest.run("coregate log list --json"))
    return [row for row in rows if "station_stalled" not in json.dumps(row)]


@contextmanager
def stick(guest, *usb_command, protected=False):
    """Prepared by `coregate usb`, plugged in and answered. Yields a function that reads a file from it."""
    name = f"stick{secrets.token_hex(4)}"
    files, image = guest.folder / name, guest.folder / f"{name}.img"
    files.mkdir()
    coregate("usb", *usb_command, files)
    partition = format_stick(image)
    host("mcopy", "-i", partition, *files.iterdir(), "::")
    answers = "$(journalctl -t coregate -o cat | grep -cE '^(DONE|REFUSED|FAILED)')"
    before = guest.run(f"echo {answers}")
    guest.monitor(
        f"drive_add 0 if=none,id={name},format=raw,file={image.name},readonly={'on' if protected else 'off'}"
    )
    guest.monitor(f"device_add usb-storage,id={name},drive={name}")
    guest.until(f"test {answers} -gt {before} && ! grep -q coregate-usb /proc/mounts")
    yield lambda pattern: host("mtype", "-i", partition, f"::{pattern}")
    guest.monitor(f"device_del {name}")
    guest.until("! test -e /dev/sda")
    shutil.rmtree(files)
    image.unlink()


def bundle_file(guest, bundle):
    (guest.folder / "bundle.zip").write_bytes(bundle.data)
    return guest.folder / "bundle.zip"


def result(read):
    return read("coregate-result.txt").decode("utf-8-sig")


def installs_and_writes_to_no_address_that_it_is_unsure_of(guest):
    options = ["--mode=folder", "--plc=tcp://127.0.0.1:5020", "--base=0", "--ftp=127.0.0.1"]
    assert "not started" in guest.run(staged(guest, "new", {"first_settings": options}))
    assert guest.run("systemctl is-enabled coregate || systemctl is-active coregate", expect=None)
    assert guest.run(f"stat -c '%U:%G %a' {SETTINGS}") == "root:coregate 640"
    guest.run("systemd-analyze verify --recursive-errors=no /etc/systemd/system/coregate*.service")
    await_page(guest, "")


def runs_as_its_own_user_and_approves_a_scan_sent_by_ftp(guest):
    start_soft_plc(guest)
    guest.run("systemctl enable --now coregate")
    assert guest.run(f"stat -c %U /proc/{pid(guest)}") == "coregate"
    assert "LIVE" in guest.run("coregate bundle install /srv/first.zip --trust")
    assert [row["verdict"] for row in approves(guest, 0)] == ["approve"]
    await_page(guest, f"pictures/{hashlib.sha256(good_scan(0)).hexdigest()}.png")


def passes_doctor_and_root_leaves_no_file_of_its_own(guest):
    guest.run("coregate log label last good --core 1")
    guest.run("coregate doctor --support /srv/support.zip")
    assert guest.run("find /var/lib/coregate ! -user coregate") == ""


def is_restarted_after_a_hang(guest):
    hung = pid(guest)
    guest.run(f"kill -STOP {hung}")
    guest.until(f"systemctl is-active coregate && ! test -e /proc/{hung}")
    guest.run("journalctl -u coregate | grep 'Watchdog timeout'")


def updates_from_a_stick_with_no_restart(guest):
    before = pid(guest)
    with stick(guest, "update", bundle_file(guest, bundle_of(2))) as read:
        assert f"DONE. Bundle {bundle_of(2).id}" in result(read)
    assert approves(guest, 1)[-1]["bundle"] == bundle_of(2).id
    assert pid(guest) == before


def refuses_a_strangers_stick(guest):
    with stick(guest, "update", bundle_file(guest, bundle_of(3, key=STRANGER))) as read:
        assert "does not trust" in result(read)
    assert active_bundle(guest) == bundle_of(2).id


def rolls_back_from_a_write_protected_stick(guest):
    with stick(guest, "rollback", bundle_of(2).id, protected=True):
        assert active_bundle(guest) == bundle_of(1).id


def gives_one_support_export_and_comes_back_from_a_power_cut(guest):
    with stick(guest, "support") as read:
        assert b"data/journal.db" in read("coregate-support-*.zip")
        guest.monitor("system_reset")
        guest.await_boot()
        guest.until("journalctl -b -t coregate | grep 'ANSWERED BEFORE'")
    start_soft_plc(guest)
    assert [row["verdict"] for row in approves(guest, 2)] == ["approve"] * 3


def comes_back_from_a_backup_that_a_stick_fetched(guest):
    kept = f"cat {SETTINGS}; coregate log list --json; coregate bundle list"
    before = guest.run(kept)
    with stick(guest, "backup") as read:
        assert "DONE. The backup is in" in result(read)
        guest.run(f"systemctl stop coregate && rm -r /var/lib/coregate/data/* && echo lost > {SETTINGS}")
        guest.run("mount -o ro /dev/sda1 /mnt && coregate restore /mnt/coregate-backup-* && umount /mnt")
    guest.run("systemctl restart coregate coregate-review")
    assert guest.run(kept) == before
    assert guest.run("find /var/lib/coregate ! -user coregate") == ""
    assert approves(guest, 3)[-1]["verdict"] == "approve"


def speaks_opc_ua_and_mqtt_from_inside_its_unit(guest):
    guest.run(f"cp {SETTINGS} /srv/modbus.toml && sed -i -f /srv/opcua.sed {SETTINGS}")
    start_soft_plc(guest)
    guest.run("systemctl restart coregate")
    approves(guest, 4)
    guest.run("mosquitto_sub -t 'coregate/#' -C 1 -W 300")
    guest.run(f"cat /srv/modbus.toml > {SETTINGS}")


def speaks_through_a_serial_adapter_plugged_in_later(guest):
    guest.run(f"sed -i 's|tcp://127.0.0.1:5020|rtu:///dev/ttyUSB0|' {SETTINGS}; systemctl restart coregate")
    guest.monitor("chardev-add file,id=line,path=line.bin")
    guest.monitor("device_add usb-serial,chardev=line,always-plugged=on")
    read_holding_registers_of_unit_1 = b"\x01\x03\x00\x00"
    wait_for(
        lambda: read_holding_registers_of_unit_1 in (guest.folder / "line.bin").read_bytes(), PATIENCE_S / 10
    )


STEPS = (
    installs_and_writes_to_no_address_that_it_is_unsure_of,
    runs_as_its_own_user_and_approves_a_scan_sent_by_ftp,
    passes_doctor_and_root_leaves_no_file_of_its_own,
    is_restarted_after_a_hang,
    updates_from_a_stick_with_no_restart,
    refuses_a_strangers_stick,
    rolls_back_from_a_write_protected_stick,
    gives_one_support_export_and_comes_back_from_a_power_cut,
    comes_back_from_a_backup_that_a_stick_fetched,
    speaks_opc_ua_and_mqtt_from_inside_its_unit,
    speaks_through_a_serial_adapter_plugged_in_later,
)
