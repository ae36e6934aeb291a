"""A model on disk: one NumPy archive of plain arrays, with no pickle."""

import io
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from firmware_bridge.errors import UserError
from firmware_bridge.files import write_atomically
from models.sawlog import esf
from models.sawlog.dimensions import ENVELOPE_SHAPE
from models.sawlog.forest import Forest
from models.sawlog.knn import K_CHOICES
from models.sawlog.methods import features
from models.sawlog.model import Model
from models.sawlog.shapes import DIMENSIONS, Shapes

# Format 1 had no dimensions and no forest, and reads as a model of format 2 that lacks them.
FORMAT_VERSION = 2
VERSION_MEMBER = "sawlog_format_version.npy"
MAX_UNPACKED_MB = 2000
_PART_SHAPES = {"histograms": esf.SHAPE, "dimensions": (len(DIMENSIONS),), "envelopes": ENVELOPE_SHAPE}


def save_model(model: Model, path: Path) -> None:
    archive = io.BytesIO()
    parts = model.shapes.parts
    if "histograms" in parts:
        parts["histograms"] = parts["histograms"].astype(np.float32)  # exact: each is a count over 2^17
    np.savez_compressed(
        archive,
        allow_pickle=False,
        sawlog_format_version=FORMAT_VERSION,
        names=model.names,
        products=model.products,
        baskets=model.baskets,
        ranges=astuple(model.ranges),
        k=model.k,
        unlike_above=model.unlike_above,
        **parts,
        **(vars(model.forest) if model.forest else {}),
    )
    write_atomically(path, archive.getvalue())


def load_model(path: Path) -> Model:
    with path.open("rb") as file:
        try:
            with NpzFile(file, allow_pickle=False) as arrays:
                return _unpack(arrays, path)
        except UserError:
            raise
        except Exception as error:  # zip, zlib and NumPy each have their own errors for damage
            raise UserError(
                f"{path} is damaged, or is not a sawlog model. Make one with `coregate sawlog fit`."
            ) from error


def _unpack(arrays: NpzFile, path: Path) -> Model:
    assert arrays.zip is not None
    if sum(member.file_size for member in arrays.zip.infolist()) > MAX_UNPACKED_MB * 10**6:
        raise UserError(f"{path} unpacks to over the limit of {MAX_UNPACKED_MB} MB. Fit it on fewer logs.")
    if (version := int(arrays["sawlog_format_version"])) > FORMAT_VERSION:
        raise UserError(f"{path} has format {version}, and this coregate reads {FORMAT_VERSION}. Upgrade it.")
    model = Model(
        names=tuple(map(str, arrays["names"])),
        products=tuple(map(str, arrays["products"])),
        baskets=arrays["baskets"].astype(np.float64),
        shapes=Shapes(**{name: arrays[name].astype(np.float64) for name in _PART_SHAPES if name in arrays}),
        ranges=esf.Ranges(*map(float, arrays["ranges"])),
        k=int(arrays["k"]),
        unlike_above=float(arrays["unlike_above"]),
        forest=Forest(*(arrays[field.name] for field in fields(Forest))) if "children" in arrays else None,
    )
    if not _is_sound(model):
        raise ValueError("the arrays do not fit together")
    return model


def _is_sound(model: Model) -> bool:
    logs, shapes, parts = len(model.names), model.shapes, model.shapes.parts
    return (
        model.baskets.shape == (logs, len(model.products))
        and bool(parts)
        and ("dimensions" in parts) == ("envelopes" in parts)
        and all(array.shape == (logs, *_PART_SHAPES[name]) for name, array in parts.items())
        and model.k in K_CHOICES
        and model.k <= logs
        and all(0 < limit < np.inf for limit in (*astuple(model.ranges), model.unlike_above))
        and all(np.isfinite(array).all() for array in (model.baskets, *parts.values()))
        and (model.forest is None or model.forest.is_sound(features(shapes, shapes).shape[1]))
    )
