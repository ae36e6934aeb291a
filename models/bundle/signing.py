"""Ed25519 signatures, which tie a bundle or a request to the PC that made it."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from firmware_bridge.errors import UserError
from firmware_bridge.files import sync_folder


def key_path() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "coregate" / "signing-key.pem"


def signing_key() -> Ed25519PrivateKey:
    """This user's key, made on first use."""
    path = key_path()
    if not path.exists():
        _make_key(path)
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
        if isinstance(key, Ed25519PrivateKey):
            return key
    raise UserError(f"{path} is not an Ed25519 signing key. Restore it, or move it away to get a new one.")


def signer_of(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def sign(key: Ed25519PrivateKey, data: bytes) -> bytes:
    return key.sign(data)


def verify(signer: str, data: bytes, signature: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(signer)).verify(signature, data)
    except InvalidSignature, ValueError:
        return False
    return True


def fingerprint(signer: str) -> str:
    """Short enough to compare by eye."""
    return hashlib.sha256(signer.encode()).digest()[:10].hex("-", 2)


def _make_key(path: Path) -> None:
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:  # mode 600
        draft.write(pem)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):  # a link, unlike a rename, cannot replace a key made meanwhile
            os.link(draft.name, path)
    sync_folder(path.parent)
