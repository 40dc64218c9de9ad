"""Saved models: a Zarr group whose attributes, written last, name its blocks."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from dasksice.descriptors import AnyDescriptor
from dasksice.errors import InputError
from dasksice.features.schema import Schema
from dasksice.learning.confounds import Confounds
from dasksice.learning.kernels import BaseKernel, WeightedKernel
from dasksice.learning.machine import LinearMachine, Machine, MixtureMachine
from dasksice.learning.model import Model, Part
from dasksice.numerics.distances import Points
from dasksice.store import files
from dasksice.store.blocks import Block, Blocks, DamagedBlock
from dasksice.store.fingerprints import fingerprint, is_sound, sealed

FORMAT = "dasksice-model"
FORMAT_VERSION = 1

_MACHINES = {"one-vs-one": Machine, "mixtures": MixtureMachine, "linear": LinearMachine}


def read_header(url: str) -> dict[str, Any] | None:
    """The attributes of the model at `url`, or None if there is none."""
    return files.read_group(url, FORMAT)


def is_whole(url: str) -> bool:
    header = read_header(url)
    blocks = () if header is None else header.get("blocks", ())
    return bool(blocks) and all(Block(f"{url}/{name}").is_finished() for name in blocks)


def save_model(model: Model, location: files.Location) -> None:
    """Write `model`. One already there stays whole until the last write, and is then removed."""
    url = files.absolute(location)
    previous = read_header(url)
    if previous is None and not all(map(_could_be_ours, files.children(url))):
        raise InputError(f"{url} holds something other than a model; choose another place")
    names: set[str] = set()

    def keep(source: ArrayLike) -> str:
        if isinstance(source, Block) and source.url == f"{url}/{source.name}":
            block = source
        else:
            array = np.asarray(source)
            block = Block(f"{url}/{fingerprint(array.dtype.name, array)}")
            block.write(array)
        names.add(block.name)
        return block.name

    def saved(part: Part) -> dict[str, Any]:
        return {
            "descriptor": part.descriptor.model_dump(mode="json"),
            "fitted": {name: keep(array) for name, array in part.fitted.items()},
            "kernel": asdict(part.kernel.base),
            "weights": part.kernel.weights.tolist(),
            "support": [keep(b.restored() if isinstance(b, Points) else b) for b in part.support],
            "effects": None if part.effects is None else keep(part.effects),
        }

    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "schema": model.schema.model_dump(mode="json"),
        "classes": model.classes.tolist(),
        "parts": [saved(part) for part in model.parts],
        "machine": next(k for k, kind in _MACHINES.items() if type(model.machine) is kind),
        "arrays": {name: keep(array) for name, array in vars(model.machine).items()},
        "temperature": model.temperature,
        "ranges": keep(model.ranges),
        "confounds": model.confounds.model_dump(mode="json"),
        "origin": dict(model.origin),
        "training": model.training,
        "blocks": sorted(names),
    }
    files.write_group(url, sealed(header))
    for name in set(previous.get("blocks", ()) if previous else ()) - names:
        if _could_be_ours(name):
            files.remove(f"{url}/{name}")


def load_model(location: files.Location) -> Model:
    """The model in a folder, or in a run's folder. Support vectors are read as they are used."""
    url = locate_model(location)
    header = read_header(url) or {}
    if header.get("version", 0) > FORMAT_VERSION:
        raise InputError(f"{url} was written by a later dasksice; upgrade to open it")
    if not is_sound(header):
        raise DamagedBlock(f"{url}/zarr.json")

    def blocks(named: Mapping[str, str]) -> Blocks:
        return Blocks({key: Block(f"{url}/{name}") for key, name in named.items()})

    parts = [
        Part(
            TypeAdapter(AnyDescriptor).validate_python(part["descriptor"]),
            blocks(part["fitted"]),
            WeightedKernel(BaseKernel(**part["kernel"]), np.array(part["weights"])),
            [Block(f"{url}/{name}") for name in part["support"]],
            part["effects"] and Block(f"{url}/{part['effects']}"),
        )
        for part in header["parts"]
    ]
    return Model(
        Schema.parse(header["schema"], url),
        np.array(header["classes"]),
        parts,
        _MACHINES[header["machine"]](**blocks(header["arrays"])),
        header["temperature"],
        Block(f"{url}/{header['ranges']}").read(),
        Confounds.parse(header["confounds"], url),
        header["origin"],
        header["training"],
    )


def locate_model(location: files.Location) -> str:
    url = files.absolute(location)
    for candidate in (url, f"{url}/model"):
        if read_header(candidate) is not None:
            return candidate
    hint = "a sweep or an unfinished run saves none" if files.exists(url) else "nothing is there"
    raise InputError(f"{url} is neither a saved model nor the folder of a run with one; {hint}")


def _could_be_ours(name: str) -> bool:
    """Whether a save that was cut short, or the cache, might have left this behind."""
    is_fingerprint = len(name) == 32 and set(name) <= set("0123456789abcdef")
    return is_fingerprint or name.startswith(("about.json", "zarr.json."))
