"""The guest's root folder: Debian, and the releases to install, each built by the Python that it needs."""

import os
import shutil
import subprocess
import tarfile
from io import BytesIO
from pathlib import Path

from tests.vm.guest import host

CHECKOUT = Path(__file__).parents[2]
RELEASE_1 = "4e81c65"
SUITES = {"12": "bookworm", "13": "trixie"}
# The ordinary kernel: Debian's cloud kernel has no USB.
PACKAGES = "systemd,systemd-sysv,udev,dbus,python3,python3-venv,initramfs-tools,linux-image-amd64"
PYTHON_HOME = "opt/python3.14"
BROKER = "mosquitto", "mosquitto-clients"
BUILD = "import install, pathlib, sys; install.build_release(*map(pathlib.Path, sys.argv[1:]))"


def in_root(root, *command):
    """At the host's speed. An emulated processor takes many minutes over one `pip install`."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin"
    subprocess.run(["chroot", root, *command], check=True, env=environment, stdout=subprocess.DEVNULL)


def build_root(root, debian):
    """Debian and release 1 are kept from one run to the next."""
    if not (root / "initrd.img").exists():
        shutil.rmtree(root, ignore_errors=True)
        host("debootstrap", "--variant=minbase", f"--include={PACKAGES}", SUITES[debian], root)
    for name in (
        "etc/resolv.conf",
        "etc/ssl/certs/ca-certificates.crt",
    ):  # so that pip reaches what the host's does
        shutil.copyfile(f"/{name}", root / name)
    if not (root / "usr/sbin/mosquitto").exists():
        in_root(root, "apt-get", "update")
        in_root(root, "apt-get", "install", "--yes", "--no-install-recommends", *BROKER)
    if not (root / PYTHON_HOME).exists():
        prefixes = "--prefix", root / PYTHON_HOME, "--relocate-prefix", f"/{PYTHON_HOME}"
        host("micromamba", "create", "--yes", *prefixes, "--channel", "conda-forge", "python=3.14")
        in_root(root, "ln", "-s", f"/{PYTHON_HOME}/bin/python3.14", "/usr/local/bin/")
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    if not (root / "srv/old/built/bin/coregate").exists():
        _build(root, "old", RELEASE_1)
    _build(root, "new", host("git", "-C", CHECKOUT, "stash", "create").decode().strip() or "HEAD")


def _build(root, name, commit):
    """Leaves the packed wheels in /srv/NAME/wheels, and a release built from them in /srv/NAME/built."""
    folder = root / "srv" / name
    shutil.rmtree(folder, ignore_errors=True)
    with tarfile.open(fileobj=BytesIO(host("git", "-C", CHECKOUT, "archive", commit))) as source:
        source.extractall(folder / "source", filter="data")
    wheels = f"/srv/{name}/wheels"
    in_root(root, "python3", f"/srv/{name}/source/tools/install.py", "--pack", wheels)
    in_root(root, "env", "-C", wheels, "python3", "-B", "-c", BUILD, wheels, f"/srv/{name}/built")
    shutil.rmtree(folder / "source")
