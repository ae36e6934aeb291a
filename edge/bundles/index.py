"""The record of every install and rollback, from which follows the bundle that each recipe runs."""

import json
import re
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from firmware_bridge.errors import UserError

FORMAT = 1


class DamagedIndexError(UserError):
    """Unlike an index of a newer format, this one may be set aside."""


class Action(StrEnum):
    INSTALL = "install"
    ROLLBACK = "rollback"
    REMOVE = "remove"


@dataclass(frozen=True)
class Change:
    at: float  # Unix time, for people only
    action: Action
    recipe: int
    bundle: str  # the one put in, or taken out


@dataclass(frozen=True)
class Index:
    changes: tuple[Change, ...] = ()

    def stacks(self) -> dict[int, list[str]]:
        """For each recipe that has a bundle: those it can roll back to, oldest first, then the active one."""
        stacks: dict[int, list[str]] = {}
        for change in self.changes:
            stack = stacks.setdefault(change.recipe, [])
            if change.action is Action.INSTALL:
                stack.append(change.bundle)
            elif stack.pop() != change.bundle:
                raise ValueError("a bundle was taken out that was not active")
            elif change.action is Action.REMOVE:
                stack.clear()
        return {recipe: stack for recipe, stack in sorted(stacks.items()) if stack}

    def stack(self, recipe: int) -> list[str]:
        if stack := self.stacks().get(recipe):
            return stack
        raise UserError(f"Recipe {recipe} has no bundle. `coregate bundle list` shows those that have one.")

    def active(self) -> dict[int, str]:
        return {recipe: stack[-1] for recipe, stack in self.stacks().items()}

    def after(self, change: Change) -> Index:
        return Index((*self.changes, change))

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1).encode()


def is_bundle_id(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{12}", text) is not None


def read_index(path: Path) -> Index:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise UserError(
                f"{path} has format {fields['format']}, and this coregate knows only up to {FORMAT}. "
                "Upgrade coregate; the file is untouched."
            )
        index = Index(tuple(_change(**change) for change in fields["changes"]))
        index.stacks()
    except FileNotFoundError:
        return Index()
    except ValueError, LookupError, TypeError, OverflowError, RecursionError:
        raise DamagedIndexError(
            f"{path} is damaged. Run `coregate bundle install` again for each recipe."
        ) from None
    return index


def _change(at: float, action: str, recipe: int, bundle: str) -> Change:
    if not is_bundle_id(bundle):
        raise ValueError("a bundle's id is also its file's name")
    return Change(float(at), Action(action), int(recipe), bundle)
