"""The station's bundles and the signers that it trusts, as the daemon reads them.

bundles/index.json      every install and rollback; replacing it is the one step that switches bundles
bundles/ID.zip          each bundle ever installed
bundles/trusted/SIGNER  an empty file for each trusted signer
"""

from pathlib import Path
from typing import TYPE_CHECKING

from edge.bundles.index import Index, read_index
from edge.station import layout
from firmware_bridge.errors import UserError

if TYPE_CHECKING:
    from models.bundle.file import Bundle


class BundleStore:
    """Each method raises only UserError or OSError."""

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.folder = data_dir / layout.BUNDLES
        self.index_path = self.folder / "index.json"
        self.trusted_folder = self.folder / "trusted"

    def stamp(self) -> tuple[int, ...]:
        """Changes with every install and rollback, and when trust is withdrawn. It costs two `stat`s."""
        return *_stamp(self.index_path), *_stamp(self.trusted_folder)

    def index(self) -> Index:
        return read_index(self.index_path)

    def active(self) -> dict[int, str]:
        """The id of each recipe's bundle."""
        return self.index().active()

    def path(self, bundle_id: str) -> Path:
        return self.folder / f"{bundle_id}.zip"

    def trusts(self, signer: str) -> bool:
        return (self.trusted_folder / signer).is_file()

    def signers(self) -> list[str]:
        return sorted(path.name for path in self.trusted_folder.glob("[0-9a-f]*"))

    def load(self, bundle_id: str) -> Bundle:
        """Checks it afresh, since a disk can rot and trust can be withdrawn."""
        from models.bundle.file import read_bundle
        from models.bundle.signing import fingerprint

        path = self.path(bundle_id)
        bundle = read_bundle(path)
        if bundle.id != bundle_id:
            raise UserError(f"{path} holds another bundle, {bundle.id}. Install the right one again.")
        if not self.trusts(bundle.signer):
            raise UserError(
                f"The station no longer trusts {fingerprint(bundle.signer)}, who signed bundle {bundle_id}. "
                "Install another bundle, or this one again with --trust."
            )
        return bundle


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
