"""`python -m tests.vm FOLDER [12|13]`: the installer, units and udev rule on real systemd, under qemu.

Needs root, micromamba, debootstrap, mtools and qemu-system-x86. FOLDER keeps each Debian for the next run.
"""

import os
import sys
import time
from pathlib import Path

from tests.vm import story, upgrade_story
from tests.vm.guest import Guest
from tests.vm.image import SUITES, build_root


def main(folder, debian="12"):
    folder = Path(folder).absolute() / SUITES[debian]
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["XDG_CONFIG_HOME"] = str(folder / "config")  # a signing key of its own
    root = folder / "root"
    build_root(root, debian)
    story.lay_out(root)
    upgrade_story.lay_out(root)
    guest = Guest(folder)
    with guest.boot(root) as qemu:
        try:
            guest.await_boot()
            for step in *story.STEPS, *upgrade_story.STEPS:
                started = time.monotonic()
                step(guest)
                print(
                    f"ok  {step.__name__.replace('_', ' ')} ({time.monotonic() - started:.0f} s)", flush=True
                )
        except AssertionError:
            print(guest.run("journalctl --no-pager -n 60"), file=sys.stderr)
            raise
        finally:
            qemu.kill()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["12"], ["13"]):
        sys.exit(__doc__)
    main(*sys.argv[1:])
