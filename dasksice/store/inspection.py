"""Summaries of whatever dasksice has written somewhere."""

from typing import Any

from dasksice.errors import InputError
from dasksice.store import files, models, sequences
from dasksice.store.redaction import redact

_BULKY = ("confusion", "diagnostics", "matrix", "bounds", "accuracies")


def describe(location: files.Location) -> dict[str, Any]:
    """Plain JSON values, with a `type` of "store", "model", "run" or "sweep"."""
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
    if files.exists(f"{url}/resolved-job.json"):
        for kind, name in (("run", "metrics.json"), ("sweep", "summary.json")):
            if files.exists(f"{url}/{name}"):
                return {"type": kind, **_brief(files.read_json(f"{url}/{name}"))}
        raise InputError(f"the job in {url} has not finished; run it again to resume")
    hint = "`dasksice ingest` makes a store of files" if files.exists(url) else "nothing is there"
    raise InputError(f"{url} is not a sequence store, a model, a run or a sweep; {hint}")


def _brief(facts: Any) -> Any:
    if isinstance(facts, dict):
        return {key: _brief(value) for key, value in facts.items() if key not in _BULKY}
    return list(map(_brief, facts)) if isinstance(facts, list) else facts
