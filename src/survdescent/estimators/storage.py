"""A saved model's folder: `model.json` and `arrays.safetensors`. Opening one runs none of its contents."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import safetensors.numpy

from survdescent import __version__
from survdescent.core.errors import InputError
from survdescent.core.files import whole_file
from survdescent.core.registry import BASELINES, Entry
from survdescent.core.stored_values import Packer, Unpacker
from survdescent.estimators.base import Estimator
from survdescent.estimators.known_features import KnownFeature
from survdescent.estimators.legacy_models import upgrade_legacy_model
from survdescent.estimators.training_overlap import CohortFingerprint

MODEL_FORMAT = 3
DESCRIPTION, ARRAYS = "model.json", "arrays.safetensors"

# From format 3, the description holds the SHA-256 of its own bytes, taken with that value blank.
_FIRST_FORMAT_WITH_CHECKSUM = 3
_CHECKSUM = re.compile(rb'(?<=\n "description_sha256": ")[^"]*')

_STORED = BASELINES | {
    "mean_of_curves": Entry("estimators.blend:Blend"),
    "format_1": Entry("estimators.format_1:Format1Model"),
}


def save_model(model: Estimator, folder: Path) -> None:
    """Replaces a model that is there, and touches no other file."""
    if (folder / DESCRIPTION).exists() and b'"made_with": "survdescent' not in (
        folder / DESCRIPTION
    ).read_bytes():
        raise InputError(f"{folder / DESCRIPTION} is not a saved model, so it is left alone. Save elsewhere.")
    packer = _ModelPacker()
    described = packer.pack(model)
    del described["fitted"]["about_"]
    packed = safetensors.numpy.save(packer.arrays)
    description = {
        "format": MODEL_FORMAT,
        "description_sha256": "",
        "made_with": f"survdescent {__version__}",
        "about": model.about,
        "model": described,
        "arrays_sha256": hashlib.sha256(packed).hexdigest(),
    }
    unsigned = (json.dumps(description, indent=1) + "\n").encode()
    signed = _CHECKSUM.sub(_compute_checksum(unsigned), unsigned, count=1)
    # Both are written in full before either replaces an earlier model's.
    with whole_file(folder / DESCRIPTION) as text, whole_file(folder / ARRAYS) as numbers:
        text.write_bytes(signed)
        numbers.write_bytes(packed)


def load_model(folder: Path) -> Estimator:
    if not (folder / DESCRIPTION).is_file():
        raise InputError(
            f"{folder} is not a saved model: it has no {DESCRIPTION}. "
            "An audit saves its model in results/audit/model, under its --out folder."
        )
    try:
        return _read_model(folder)
    except OSError as error:
        raise InputError(f"Could not read {error.filename}: {error.strerror}.") from error
    except _StorageError:
        raise
    # Formats 1 and 2 have no checksum of the description, so its damage shows as any of these.
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{folder / DESCRIPTION} is damaged ({error}). Copy the folder again.") from error


class _StorageError(InputError):
    """Its message already names the file and the cause."""


def _read_model(directory: Path) -> Estimator:
    text = (directory / DESCRIPTION).read_bytes()
    checksum = _CHECKSUM.search(text)
    if checksum and checksum[0] != _compute_checksum(text):
        raise ValueError("its checksum does not match")
    description = json.loads(text)
    model_format = description["format"]
    if model_format > MODEL_FORMAT:
        raise _StorageError(f"{directory} has format {model_format}: upgrade survdescent to read it.")
    if model_format >= _FIRST_FORMAT_WITH_CHECKSUM and not checksum:
        raise ValueError("its checksum is missing")
    packed = (directory / ARRAYS).read_bytes()
    if hashlib.sha256(packed).hexdigest() != description["arrays_sha256"]:
        raise _StorageError(
            f"{directory / ARRAYS} is damaged, or from another model, or {DESCRIPTION} is damaged. "
            "Copy the folder again."
        )
    arrays = safetensors.numpy.load(packed)
    if model_format == 1:
        model = _STORED["format_1"].load().read(description, arrays)
    else:
        model = _ModelUnpacker(arrays, ()).unpack(description["model"])
        model.about_ = description["about"]
    if model_format < _FIRST_FORMAT_WITH_CHECKSUM:
        upgrade_legacy_model(model)
    return model


def _compute_checksum(text: bytes) -> bytes:
    """Of a description with its checksum blank. Line endings do not count, since git may convert them."""
    unsigned = _CHECKSUM.sub(b"", text.replace(b"\r\n", b"\n"), count=1)
    return hashlib.sha256(unsigned).hexdigest().encode()


class _ModelPacker(Packer):
    def pack(self, value: Any) -> Any:
        if not isinstance(value, Estimator):
            return super().pack(value)
        if value.__sklearn_is_fitted__() and value.unsavable:
            raise InputError(f"{value.label} cannot be saved: {value.unsavable}.")
        return {
            "estimator": _registered_name(type(value)),
            "settings": self.pack_each(value.get_params(deep=False)),
            "fitted": self.pack_each(value.stored_attributes()),
        }


class _ModelUnpacker(Unpacker):
    def unpack(self, packed: Any) -> Any:
        if not (isinstance(packed, dict) and "estimator" in packed):
            return super().unpack(packed)
        kind = type(_STORED[packed["estimator"]].load()())
        within = _ModelUnpacker(self.arrays, (KnownFeature, CohortFingerprint, *kind.stored_types))
        model = kind(**within.unpack_each(packed["settings"]))
        fitted = within.unpack_each(packed["fitted"])
        vars(model).update({name: value for name, value in fitted.items() if name.endswith("_")})
        return model


def _registered_name(kind: type[Estimator]) -> str:
    for name, entry in _STORED.items():
        if entry.module == kind.__module__ and type(entry.load()()) is kind:
            return name
    raise InputError(
        f"{kind.__name__} cannot be saved: it is not in the registry, so it could not be loaded."
    )
