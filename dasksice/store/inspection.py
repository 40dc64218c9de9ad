"""Summaries of whatever dasksice has written somewhere."""

from typing import Any

from dasksice.errors import InputError
from dasksice.store import files, models, sequences
from dasksice.store.redaction import redact

EXPORT_FORMAT = "dasksice-export"

_BULKY = ("confusion", "diagnostics", "matrix", "bounds", "accuracies")


def describe(location: files.Location) -> dict[str, Any]:
    """Plain JSON values, with a `type` of "store", "model", "export", "run" or "sweep"."""
    url = files.absolute(location)
    if sequences.read_header(url):
        store = sequences.SequenceStore.open(url)
        return redact({"type": "store", **store.summary(), "channel_names": store.schema.channels})
    if header := models.read_header(url):
        model = models.load_model(url)
        return {
            "type": "model",
            "version": header["version"],
            "bytes": sum(facts["size"] for facts in files.details(url).values()),
            "classes": model.classes.tolist(),
            "channels": len(model.schema.channels),
            "channel_names": list(model.schema.channels),
            "skeleton": model.schema.skeleton and model.schema.skeleton.name,
            "training": _brief(model.training),
        }
    if header := files.read_group(url, EXPORT_FORMAT):
        return {"type": "export", "complete": header["complete"], **_exported(url)}
    if files.exists(f"{url}/resolved-job.json"):
        for kind, name in (("run", "metrics.json"), ("sweep", "summary.json")):
            if files.exists(f"{url}/{name}"):
                return {"type": kind, **_brief(files.read_json(f"{url}/{name}"))}
        raise InputError(f"the job in {url} has not finished; run it again to resume")
    hint = "`dasksice ingest` makes a store of files" if files.exists(url) else "nothing is there"
    raise InputError(f"{url} is not a sequence store, a model, an export, a run or a sweep; {hint}")


def _exported(url: str) -> dict[str, Any]:
    import zarr

    members = zarr.open_group(url, mode="r").members(max_depth=None)
    arrays = sorted((path, one) for path, one in members if isinstance(one, zarr.Array))
    return {
        "rows": arrays[0][1].shape[0] if arrays else None,
        "arrays": [
            {
                "array": path,
                "shape": list(array.shape),
                "axes": array.metadata.to_dict()["dimension_names"],
                "attributes": array.attrs.asdict(),
            }
            for path, array in arrays
        ],
    }


def _brief(facts: Any) -> Any:
    if isinstance(facts, dict):
        return {key: _brief(value) for key, value in facts.items() if key not in _BULKY}
    return list(map(_brief, facts)) if isinstance(facts, list) else facts
