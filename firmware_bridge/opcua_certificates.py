"""The certificate by which each side of an OPC UA link knows the other."""

import hashlib
import re
import socket
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from firmware_bridge.errors import UserError
from firmware_bridge.files import write_atomically

_VALID_FROM = datetime(2000, 1, 1, tzinfo=UTC)  # a PLC whose clock was never set is years behind
_VALID_FOR = timedelta(days=20 * 365)


@dataclass(frozen=True)
class Identity:
    path: Path  # of the certificate, which the other side is given to trust
    certificate: x509.Certificate
    key: rsa.RSAPrivateKey = field(repr=False)
    application_uri: str


def own_identity(folder: Path, name: str = "station") -> Identity:
    """From NAME.der and NAME.key, which are made when first needed."""
    path, key_path = folder / f"{name}.der", folder / f"{name}.key"
    try:
        if not (path.exists() and key_path.exists()):
            _create(path, key_path)
        certificate = x509.load_der_x509_certificate(path.read_bytes())
        key = load_pem_private_key(key_path.read_bytes(), password=None)
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        uri = names.get_values_for_type(x509.UniformResourceIdentifier)[0]
        if isinstance(key, rsa.RSAPrivateKey) and key.public_key() == certificate.public_key():
            return Identity(path, certificate, key, uri)
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}. Check its owner and its disk.") from None
    except ValueError, TypeError, IndexError, x509.ExtensionNotFound:
        pass
    raise UserError(
        f"{path} and {key_path.name} are not an OPC UA certificate and its key. "
        "Remove both to have new ones made, and have the PLC trust the new certificate."
    )


def fingerprint(certificate: x509.Certificate, algorithm: str = "sha256") -> str:
    return hashlib.new(algorithm, certificate.public_bytes(Encoding.DER)).hexdigest()


def is_pinned(certificate: x509.Certificate, pin: str | None) -> bool:
    """SHA-1 is accepted since PLC tools show no other thumbprint. Nobody can yet match a given one."""
    return pin in (fingerprint(certificate), fingerprint(certificate, "sha1"))


def _create(path: Path, key_path: Path) -> None:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # so that a power cut cannot leave it beside another key
    write_atomically(key_path, pem, mode=0o600)
    write_atomically(path, _self_signed(key, path.stem).public_bytes(Encoding.DER))


def _self_signed(key: rsa.RSAPrivateKey, name: str) -> x509.Certificate:
    """With the fields that OPC UA asks of an application's certificate (part 6, 6.2.2)."""
    host = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname())
    subject = x509.Name(
        [
            x509.NameAttribute(NameOID.COMMON_NAME, f"coregate {name} on {host}"[:64]),
            x509.NameAttribute(NameOID.ORGANIZATION_NAME, "coregate"),
        ]
    )
    names = [x509.UniformResourceIdentifier(f"urn:{host}:coregate:{name}"), x509.DNSName(host)]
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=True,
        key_encipherment=True,
        data_encipherment=True,
        key_cert_sign=True,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    purposes = [ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH]
    return (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(_VALID_FROM)
        .not_valid_after(datetime.now(UTC) + _VALID_FOR)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
