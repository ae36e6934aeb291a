"""A serial cable made by socat. Bytes cross it at once, whatever the baud rate."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def null_modem(folder: Path, socat: str = "socat") -> Iterator[tuple[Path, Path]]:
    """The station's end and the PLC's."""
    ends = folder / "tty-station", folder / "tty-plc"
    with subprocess.Popen([socat, *(f"pty,raw,echo=0,link={end}" for end in ends)]) as process:
        try:
            while not all(end.exists() for end in ends):
                if process.poll() is not None:
                    raise RuntimeError("socat could not make a pair of pseudo-terminals")
                time.sleep(0.01)
            yield ends
        finally:
            process.kill()


def rtu_url(device: Path) -> str:
    return f"rtu://{device}?baud=115200&parity=N"  # a pseudo-terminal has no parity
