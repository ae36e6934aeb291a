"""What a stick asks of a station, signed with the key that signs the bundles."""

import json
import secrets
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from firmware_bridge.errors import UserError
from firmware_bridge.registers import WORD_MAX
from models.bundle.signing import key_path, sign, signer_of, signing_key, verify

FORMAT = 1
# Bounds what the finder of a lost stick can do at the stations that have not yet seen it.
VALID_FOR = timedelta(days=14)
_PURPOSE = b"coregate stick request\n"


class Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: int = FORMAT
    id: str = Field(default_factory=lambda: secrets.token_hex(16), pattern=r"^[0-9a-f]{32}$")
    expires: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC) + VALID_FOR)
    action: Literal["update", "rollback", "support", "backup"]
    station: str | None = None  # None for any that trusts the signer
    bundle: str | None = None  # the id to install, or to roll back from
    recipe: int | None = Field(default=None, ge=0, le=WORD_MAX)
    allow_shadow: bool = False


def seal(request: Request) -> bytes:
    if not key_path().exists():  # a new key would be one that no station trusts
        raise UserError(f"No signing key is at {key_path()}. Prepare the stick as the user who trains.")
    key, fields = signing_key(), request.model_dump(mode="json")
    sealed = {"request": fields, "signer": signer_of(key), "signature": sign(key, _signed(fields)).hex()}
    return json.dumps(sealed, indent=1).encode()


def unseal(data: bytes) -> tuple[Request, str]:
    """The request and its signer, whom the caller must still find trusted."""
    try:
        sealed = json.loads(data)
        fields, signer = sealed["request"], bytes.fromhex(sealed["signer"]).hex()
        if not verify(signer, _signed(fields), bytes.fromhex(sealed["signature"])):
            raise ValueError("wrong signature")
        if fields["format"] > FORMAT:
            raise UserError(
                "The request was made by a newer coregate than the station's. Upgrade the station."
            )
        return Request.model_validate(fields), signer
    except ValueError, LookupError, TypeError, RecursionError:
        raise UserError("The request is damaged, altered or unsigned. Prepare the stick again.") from None


def _signed(fields: object) -> bytes:
    return _PURPOSE + json.dumps(fields, sort_keys=True).encode()
