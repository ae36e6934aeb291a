"""A PC that runs release 1 on that release's own data, and is upgraded. It starts from a wiped PC."""

import shutil

from tests.command import json_lines
from tests.desk import bundle_of
from tests.released import FOLDER
from tests.vm.story import (
    SETTINGS,
    approves,
    await_ready,
    pid,
    staged,
    standing_scans,
    start_soft_plc,
    upload,
    wipe,
)

OLD_SETTINGS = """
[station]
data_dir = "/var/lib/coregate/data"
allow_simulated = true
min_recall = 0.25
[capture]
mode = "folder"
inbox = "/var/lib/coregate/inbox"
[plc]
url = "tcp://127.0.0.1:5020"
base = 0
[ftp]
listen = "127.0.0.1"
user = "trispector"
password = "from release 1"
"""
# Added to the command's own module: the daemon migrates the journal, and then dies.
FAULT = """
if "run" in sys.argv:
    import pathlib, edge.journal.writer
    edge.journal.writer.JournalWriter(pathlib.Path("/var/lib/coregate/data")).open()
    sys.exit(1)
"""
BUNDLES = [[0, "/srv/first.zip"]]


def lay_out(root):
    srv = root / "srv"
    (srv / "old.toml").write_text(OLD_SETTINGS)
    (srv / "fault.py").write_text(FAULT)
    shutil.rmtree(srv / "old-data", ignore_errors=True)
    shutil.copytree(FOLDER / "station/data", srv / "old-data")


def inspections(guest):
    return json_lines(guest.run("coregate log list --json"))


def runs_release_1_live_on_its_own_data(guest):
    wipe(guest)
    guest.run(f"cp /srv/old.toml {SETTINGS} && cp -r /srv/old-data /var/lib/coregate/data")
    guest.run("chown -R coregate: /var/lib/coregate")
    start_soft_plc(guest)
    assert "Installed and running" in guest.run(staged(guest, "old"))
    await_ready(guest)
    assert "LIVE" in guest.run("coregate status")
    upload(guest, 0)
    guest.until("test $(coregate log list --json | wc -l) = 9")


def stops_an_upgrade_that_would_end_in_shadow(guest):
    before = pid(guest)
    assert "--allow-shadow" in guest.run(staged(guest, "new", {}), expect=2)
    assert (pid(guest), guest.run("ls /opt/coregate/releases")) == (before, "old")


def goes_back_to_release_1_after_the_journal_was_migrated(guest):
    guest.run("coregate bundle remove --recipe 2")  # the story has no new bundle for its size of scan
    await_ready(guest)
    before = inspections(guest), guest.run("coregate bundle list")
    command = staged(guest, "new", {"bundles": BUNDLES, "trust": True})
    guest.run(
        "sed -i '$r /srv/fault.py' /opt/coregate/releases/new/lib/*/site-packages/tools/cli/__init__.py"
    )
    assert "earlier release is in place" in guest.run(command, expect=2)
    await_ready(guest)
    assert guest.run("ls /opt/coregate/releases") == "old"
    assert (inspections(guest), guest.run("coregate bundle list")) == before


def upgrades_offline_with_a_new_bundle_and_keeps_settings_and_data(guest):
    def gist(rows):
        return [(row["id"], row["verdict"], row["reason"], row["measures"]) for row in rows]

    before = standing_scans(guest)
    options = " ".join(f"--bundle {recipe}={file}" for recipe, file in BUNDLES)
    install = f"PIP_COMPILE=false python3 /srv/new/wheels/install.py {options} --trust"  # saves minutes
    assert "Installed and running" in guest.run(install)
    assert "releases/old" not in guest.run(f"cat /proc/{pid(guest)}/cmdline")
    guest.run(f"cmp /srv/old.toml {SETTINGS}")
    *kept, new = approves(guest, 1)
    assert (gist(kept), new["bundle"]) == (gist(before), bundle_of(1).id)


STEPS = (
    runs_release_1_live_on_its_own_data,
    stops_an_upgrade_that_would_end_in_shadow,
    goes_back_to_release_1_after_the_journal_was_migrated,
    upgrades_offline_with_a_new_bundle_and_keeps_settings_and_data,
)
