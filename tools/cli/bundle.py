"""`coregate bundle`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firmware_bridge.registers import WORD_MAX
from tools.cli.options import SYSTEM_CONFIG, Config, Json

if TYPE_CHECKING:
    from edge.bundles.store import BundleStore
    from models.bundle.go_live import Policy

app = typer.Typer()
group = typer.Typer(name="bundle", help="Look at, install and roll back models.", no_args_is_help=True)
app.add_typer(group)

Recipe = Annotated[
    int, typer.Option(min=0, max=WORD_MAX, metavar="N", help="Which kind of core, as the PLC numbers it.")
]
AllowShadow = Annotated[
    bool, typer.Option("--allow-shadow", help="Go on even if a live station would drop to shadow.")
]


@group.command()
def show(
    bundle: Annotated[
        str | None,
        typer.Argument(metavar="[BUNDLE]", help="A file, or an installed id. Else the active one."),
    ] = None,
    recipe: Recipe = 0,
    as_json: Json = False,
    config: Config = SYSTEM_CONFIG,
) -> None:
    """Say what a bundle has proven, and whether it would run LIVE or in SHADOW."""
    from edge.bundles.index import is_bundle_id
    from edge.bundles.report import bundle_facts, bundle_text
    from models.bundle.file import read_bundle
    from models.bundle.go_live import Policy

    if bundle is None or (is_bundle_id(bundle) and not Path(bundle).exists()):
        store, policy = _station(config)
        found = store.load(bundle or store.index().stack(recipe)[-1])
    else:
        at_a_desk = config == SYSTEM_CONFIG and not os.access(config, os.R_OK)
        found, policy = read_bundle(Path(bundle)), Policy() if at_a_desk else _station(config)[1]
    print(json.dumps(bundle_facts(found, policy)) if as_json else bundle_text(found, policy))


@group.command()
def install(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="The file that `coregate train` wrote.")],
    recipe: Recipe = 0,
    trust: Annotated[bool, typer.Option("--trust", help="Trust its signer from now on, by USB too.")] = False,
    allow_shadow: AllowShadow = False,
    config: Config = SYSTEM_CONFIG,
) -> None:
    """Check a bundle and switch to it between two cores, with no restart."""
    from edge.bundles import changes as bundle_changes
    from edge.bundles.in_use import await_uptake
    from models.bundle.file import read_bundle
    from models.bundle.signing import fingerprint

    store, policy = _station(config)
    found = read_bundle(bundle)
    standing = bundle_changes.install(
        store, found, policy, recipe=recipe, trust=trust, allow_shadow=allow_shadow
    )
    print(f"Installed bundle {found.id}, signed by {fingerprint(found.signer)}, for recipe {recipe}.")
    print(standing, flush=True)
    print(await_uptake(store.data_dir, recipe, found.id))


@group.command()
def rollback(recipe: Recipe = 0, allow_shadow: AllowShadow = False, config: Config = SYSTEM_CONFIG) -> None:
    """Go back to the bundle before the active one."""
    from edge.bundles import changes as bundle_changes
    from edge.bundles.in_use import await_uptake
    from models.bundle.go_live import standing

    store, policy = _station(config)
    found = bundle_changes.rollback(store, policy, recipe=recipe, allow_shadow=allow_shadow)
    if found is None:
        print(
            f"Recipe {recipe} has no bundle now: its only one did not fit its scans. Install one that does."
        )
        return
    print(f"Recipe {recipe} is back at bundle {found.id}.")
    print(standing(found.manifest, policy), flush=True)
    print(await_uptake(store.data_dir, recipe, found.id))


@group.command()
def remove(
    recipe: Annotated[int, typer.Option(metavar="N", help="The recipe to clear.")],
    config: Config = SYSTEM_CONFIG,
) -> None:
    """Leave a recipe with no bundle, so that its cores are discarded."""
    from edge.bundles import changes as bundle_changes

    store, _ = _station(config)
    removed = bundle_changes.remove(store, recipe)
    print(f"Recipe {recipe} has no bundle now. To undo that, install {store.path(removed)}.")


@group.command("list")
def list_bundles(as_json: Json = False, config: Config = SYSTEM_CONFIG) -> None:
    """List every bundle that the station has had, and the signers that it trusts."""
    from edge.bundles.report import listing_facts, listing_text

    store, policy = _station(config)
    if as_json:
        for facts in listing_facts(store, policy):
            print(json.dumps(facts))
    else:
        print(listing_text(store, policy))


def _station(config: Path) -> tuple[BundleStore, Policy]:
    from edge.bundles.store import BundleStore
    from edge.station.settings import load_settings

    station = load_settings(config).station
    return BundleStore(station.data_dir), station.policy
