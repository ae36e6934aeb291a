"""Installs or upgrades the coregate station on Debian. It keeps the settings and the data.

sudo python3 tools/install.py            from a checkout
python3 tools/install.py --pack FOLDER   gather all that a station with no network needs
sudo python3 FOLDER/install.py           from that folder
"""

# This file runs before coregate is installed, so it may import only the standard library. It builds a
# release in a folder of its own, and tools.appliance.activate, run from that release, does the rest.

import argparse
import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PREFIX = Path("/opt/coregate")
PYTHON = "python3.14"  # the station's. Debian's own is older, and only starts this file
HIDDEN_FROM_THE_STATION = "/home", "/root", "/run/user", "/tmp", "/var/tmp"
# Handed on to `coregate init`, if the station has no settings yet.
FIRST_SETTINGS = {
    "--mode": "request or folder",
    "--plc": "the PLC's address, such as tcp://HOST:502",
    "--base": "the first of the PLC's 24 free registers; 0 is 40001",
    "--ftp": "this PC's address on the sensor's network, to run the FTP server",
}


class InstallError(Exception):
    """Its text gives the cause and the remedy."""


def main() -> None:
    options = _parser().parse_args()
    given = {flag: getattr(options, flag[2:]) for flag in FIRST_SETTINGS}
    try:
        if options.pack:
            pack(options.pack)
            print(f"Copy {options.pack} to the station, and there run: sudo python3 FOLDER/install.py")
        else:
            _check_this_pc()
            handed_on = {
                "first_settings": [f"{flag}={value}" for flag, value in given.items() if value],
                **{
                    name: getattr(options, name)
                    for name in ("bundles", "trust", "allow_shadow", "confirm_address")
                },
            }
            _install(options.wheels, handed_on)
    except (InstallError, OSError) as error:
        print(f"coregate: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def pack(folder: Path) -> None:
    """Wheels for this PC's kind of processor, with pip and this file beside them."""
    checkout = HERE.parent
    if not (checkout / "requirements.lock").is_file():
        raise InstallError(f"{HERE} has no coregate wheel, and is not in a checkout. Name one with --wheels.")
    if folder.exists() and any(folder.iterdir()):
        raise InstallError(f"{folder} is not empty. Name a new folder, so that no two releases mix.")
    _say("Gathering the wheels")
    with tempfile.TemporaryDirectory() as scratch:
        _run([find_python(), "-m", "venv", scratch], f"Install the venv module of {PYTHON}.")
        pip_wheel = [f"{scratch}/bin/pip", "wheel", "--constraint", "requirements.lock", ".", "pip"]
        remedy = "Check the network, or use --pack on a PC that has one."
        _run([*pip_wheel, "--wheel-dir", folder.absolute()], remedy, cwd=checkout)
    shutil.copyfile(__file__, folder / "install.py")


def build_release(wheels: Path, release: Path) -> None:
    """Takes pip from among the wheels, so that it needs no network."""
    coregate, pip = (_only_wheel(wheels, name) for name in ("coregate", "pip"))
    _say(f"Installing {coregate.name} in {release}")
    _run([find_python(), "-m", "venv", "--without-pip", release], "Check the free disk space.")
    _run(
        [release / "bin/python", pip / "pip", "install", "--no-index", "--find-links", wheels, coregate],
        "Check the disk space, and that the wheels were packed for this Debian release and processor.",
    )


def _install(wheels: Path | None, options: dict[str, object]) -> None:
    os.umask(0o022)
    PREFIX.mkdir(parents=True, exist_ok=True)
    lock = os.open(PREFIX, os.O_RDONLY)
    os.set_inheritable(lock, True)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InstallError("Another install is under way. Wait for it to end.") from None
    (PREFIX / "releases").mkdir(exist_ok=True)
    release = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-"), dir=PREFIX / "releases"))
    release.chmod(0o755)
    try:
        with tempfile.TemporaryDirectory(dir=release) as scratch:
            build_release(wheels or _wheels_at_hand(Path(scratch)), release)
    except BaseException:
        shutil.rmtree(release)
        raise
    # -I keeps a checkout in the working folder from standing in for the release.
    python = str(release / "bin/python")
    os.execv(python, [python, "-I", "-m", "tools.appliance.activate", json.dumps(options)])


def _wheels_at_hand(scratch: Path) -> Path:
    if any(HERE.glob("coregate-*.whl")):
        return HERE
    pack(scratch)
    return scratch


def _only_wheel(wheels: Path, name: str) -> Path:
    found = list(wheels.absolute().glob(f"{name}-*.whl"))
    if len(found) != 1:
        raise InstallError(f"{wheels} has {len(found)} wheels of {name}, not one. Make it anew with --pack.")
    return found[0]


def _check_this_pc() -> None:
    if os.geteuid() != 0:
        raise InstallError("Installing takes root. Run the same command with sudo.")
    if not Path("/run/systemd/system").is_dir():
        raise InstallError("This PC does not run systemd. To try coregate at a desk, run `make demo`.")
    check_visible(find_python())


def find_python() -> Path:
    """The program itself. What is on the PATH may be a link to it, or a version manager's script."""
    if shutil.which(PYTHON):
        asked = subprocess.run([PYTHON, "-c", "import sys; print(sys.executable)"], stdout=subprocess.PIPE)
        if not asked.returncode:
            return Path(os.fsdecode(asked.stdout.strip())).resolve()
    raise InstallError(f"{PYTHON} is not on the PATH. Install it as docs/install.md describes.")


def check_visible(python: Path) -> None:
    if any(python.is_relative_to(folder) for folder in HIDDEN_FROM_THE_STATION):
        raise InstallError(f"The station may not read {python}. Install {PYTHON} under /opt or /usr/local.")


def _run(command: list[str | Path], remedy: str, cwd: Path | None = None) -> None:
    if subprocess.run(command, stdout=sys.stderr, cwd=cwd).returncode:
        raise InstallError(f"{Path(command[0]).name} failed, and the station is as it was. {remedy}")


def _say(step: str) -> None:
    print(f"==> {step}", file=sys.stderr, flush=True)


def _recipe_and_file(text: str) -> tuple[int, str]:
    recipe, equals, file = text.partition("=")
    number, path = (int(recipe), Path(file)) if equals and recipe.isdecimal() else (0, Path(text))
    if not path.is_file():
        raise argparse.ArgumentTypeError(f"{path} is not a file")
    return number, str(path.absolute())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--pack", type=Path, metavar="FOLDER", help="gather the wheels, and install nothing")
    source.add_argument("--wheels", type=Path, metavar="FOLDER", help="install from a packed folder")
    settings = parser.add_argument_group("settings, for a first install")
    for flag, meaning in FIRST_SETTINGS.items():
        settings.add_argument(flag, help=meaning)
    settings.add_argument(
        "--confirm-address", action="store_true", help="start though the PLC does not show coregate's block"
    )
    upgrade = parser.add_argument_group("for an upgrade that would take a LIVE station to SHADOW")
    upgrade.add_argument(
        "--bundle",
        dest="bundles",
        type=_recipe_and_file,
        action="append",
        default=[],
        metavar="[RECIPE=]FILE",
        help="install this bundle with the release; once for each recipe",
    )
    upgrade.add_argument("--trust", action="store_true", help="trust the signer of these bundles")
    upgrade.add_argument("--allow-shadow", action="store_true", help="leave the decision to the PLC")
    return parser


if __name__ == "__main__":
    main()
