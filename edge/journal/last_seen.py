"""How the daemon last left the journal's file, by which it knows a file that was swapped or cut short."""

import json
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from edge.station import layout

# A file's inode, size and ctime. No copy or restore can carry the ctime over.
Identity = tuple[int, ...]


def identity(path: Path) -> Identity:
    """Empty if there is no such file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns


@dataclass(frozen=True)
class LastSeen:
    """The default matches no file and counts no rows: the station settles, and reports no further loss."""

    inspections: int = 0  # the highest id
    identity: Identity = ()

    @classmethod
    def load(cls, data_dir: Path) -> LastSeen | None:
        try:
            inspections, found = json.loads((data_dir / layout.JOURNAL_LAST_SEEN).read_bytes())
            return cls(int(inspections), tuple(found))
        except FileNotFoundError:
            return None
        except OSError, ValueError, TypeError:
            return cls()

    def save(self, data_dir: Path) -> None:
        """Not synced. If this is stale or torn, the only cost is that the station settles once."""
        with suppress(OSError):
            (data_dir / layout.JOURNAL_LAST_SEEN).write_text(json.dumps(astuple(self)))
