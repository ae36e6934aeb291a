"""`decode`, `train`, `limit` and `classify`."""

import io
import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firmware_bridge.errors import UserError
from firmware_bridge.files import printable, write_atomically
from firmware_bridge.reasons import Refusal
from tools.cli.options import Json
from tools.cli.outputs import check_output, check_picture, head_has, zip_has

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

app = typer.Typer()


class Model(StrEnum):
    KNN = "knn"
    RF = "rf"


class Features(StrEnum):
    DAMAGE = "damage"
    COLUMN_SD = "column-sd"


@app.command()
def decode(
    scan: Annotated[Path, typer.Argument(help="A TriSpector PNG, of any size.")],
    as_json: Json = False,
    npy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the heights in mm, with NaN where missing.")
    ] = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw it as a PNG, with its marks.")
    ] = None,
) -> None:
    """Describe a scan, and convert it."""
    import numpy as np

    from firmware_bridge.scan_file import read_scan
    from models.measuring.description import facts, in_words

    if not scan.is_file():
        raise UserError(f"{printable(scan)} is not a file. Name one scan.")
    if npy:
        check_output(npy, "a NumPy file", head_has(b"\x93NUMPY"))
    if picture:
        check_picture(picture)
    try:
        decoded = read_scan(scan)
    except Refusal as refusal:
        raise UserError(
            f"{printable(scan)}: {refusal} ({refusal.reason.key}). {refusal.reason.remedy}"
        ) from None
    if npy:
        heights = io.BytesIO()
        np.save(heights, decoded.heights_mm())
        write_atomically(npy, heights.getvalue())
    if picture:
        from models.measuring.picture import draw_scan

        write_atomically(picture, draw_scan(decoded))
    print(json.dumps({"file": printable(scan), **facts(decoded)}) if as_json else in_words(decoded))


@app.command()
def train(
    dataset: Annotated[Path, typer.Argument(help="A folder with one folder of scans for each core.")],
    out: Annotated[
        Path, typer.Option(metavar="BUNDLE", help="The bundle to write. Its card goes beside it.")
    ],
    cores: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="A table of file, core and label.")
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="MEASURE=SIZE", help="Such as depth_mm=1.2. The cores then need no labels."),
    ] = None,
    model: Annotated[Model | None, typer.Option(case_sensitive=False, help="By default, rf.")] = None,
    features: Annotated[
        Features | None, typer.Option(case_sensitive=False, help="By default, damage.")
    ] = None,
) -> None:
    """Train on labels, written limits or both, and write a signed bundle and its model card."""
    from models.dataset.cores import read_dataset
    from models.dataset.counting import count_cores
    from models.training.reading import check_enough, measure_dataset
    from models.training.written_limits import parse_limits

    written = parse_limits(limit or [])
    card = _card_beside(out)
    data = read_dataset(dataset, cores, need_labels=not written)
    print(data.description, flush=True)
    if not written:
        check_enough(count_cores((core.name, bool(core.good)) for core in data.cores), printable(dataset))
    key = _signing_key()
    # scikit-learn and matplotlib take seconds to load, which may as well pass while the workers measure.
    with ThreadPoolExecutor(1) as loader:
        loader.submit(import_module, "models.training.card")
        measured = measure_dataset(data)
    for file, why in measured.left_out.items():
        print(f"Left out {printable(file)}: {why}.", file=sys.stderr)
    for note in measured.notes:
        print(note)

    from models.training import trainer
    from models.training.card import model_card
    from models.training.summary import summary

    trained = trainer.train(
        measured, model.value if model else None, features.value if features else None, key, written
    )
    page = model_card(trained, measured)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, trained.bundle.data)
    write_atomically(card, page)
    print(summary(trained))
    print(f"Wrote bundle {trained.bundle.id} to {printable(out)}, and its model card to {printable(card)}.")


@app.command("limit")
def change_limit(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="The bundle to start from. It is kept.")],
    limits: Annotated[list[str], typer.Argument(metavar="MEASURE=SIZE...", help="Such as depth_mm=1.1.")],
    out: Annotated[Path, typer.Option(metavar="BUNDLE", help="The new bundle.")],
    adopt: Annotated[bool, typer.Option("--adopt", help="Sign a bundle that another key signed.")] = False,
) -> None:
    """Make a signed copy of a bundle, with a written limit changed or added and all else the same."""
    from models.bundle.file import read_bundle
    from models.bundle.go_live import Policy, standing
    from models.bundle.wording import changed_limits, limits_in_words
    from models.training.limit_change import tighter_limits, with_limits
    from models.training.written_limits import parse_limits

    written, old = parse_limits(limits), read_bundle(bundle)
    check_output(out, "a bundle", zip_has("manifest.json"))
    if out.exists() and out.samefile(bundle):
        raise UserError(f"That would overwrite {printable(bundle)}, your way back. Give --out another name.")
    new = with_limits(old, written, _signing_key(), adopt)
    write_atomically(out, new.data)
    print(f"Changed {', '.join(changed_limits(old.manifest, new.manifest)) or 'no limit'}.")
    print(*limits_in_words(new.manifest), *tighter_limits(new.manifest), sep="\n")
    print(standing(new.manifest, Policy()))
    print(f"Wrote bundle {new.id} to {printable(out)}. `coregate log replay` shows what it would change.")


@app.command()
def classify(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Scans, or folders of them.")],
    bundle: Annotated[Path, typer.Option("--bundle", metavar="BUNDLE", help="As `coregate train` wrote it.")],
    as_json: Json = False,
) -> None:
    """Judge scans as the station would. Exits with 1 if any could not be judged."""
    from models.batch import judge_files
    from models.bundle.file import read_bundle
    from models.bundle.go_live import OUTDATED
    from models.dataset.scan_paths import find_scans

    files, found = find_scans(paths), read_bundle(bundle)
    if found.manifest.outdated:
        print(f"A station runs bundle {found.id} only in SHADOW. {OUTDATED}", file=sys.stderr)
    tally: Counter[str] = Counter()
    # On a terminal the verdicts are the progress, and a bar would tear them.
    judgements = judge_files(found, files, show_progress=not sys.stdout.isatty())
    for file, judgement in zip(files, judgements, strict=True):
        tally[judgement.verdict if judgement.judged else "unjudged"] += 1
        name = printable(file)
        if as_json:
            print(json.dumps({"file": name, **judgement.as_json()}))
        else:
            print(f"{judgement.verdict}  {name}  {judgement.reason.key}: {judgement.detail}")
    summary = f"{tally['approve']} approved, {tally['discard']} bad, {tally['unjudged']} could not be judged."
    print(summary, file=sys.stderr)
    raise typer.Exit(1 if tally["unjudged"] else 0)


def _signing_key() -> Ed25519PrivateKey:
    from models.bundle.signing import key_path, signing_key

    if not key_path().exists():
        print(f"Making a signing key in {printable(key_path())}. Back it up.", file=sys.stderr)
    return signing_key()


def _card_beside(bundle: Path) -> Path:
    """Checked before training, so that no work is lost to a wrong path and no other file to the bundle."""
    stem = bundle.stem if bundle.suffix.lower() in (".zip", ".bundle") else bundle.name
    card = bundle.parent / f"{stem}.html"
    if bundle.parent.exists():
        check_output(bundle, "a bundle", zip_has("manifest.json"))
        check_output(card, "a model card", head_has(b"<title>Model card"))
    return card
