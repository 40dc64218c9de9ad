"""A store's record of how it was read, which appends and saved models then follow."""

from dataclasses import replace
from typing import Any

from dasksice.errors import InputError
from dasksice.settings.data import Data, Reading
from dasksice.store.redaction import redact
from dasksice.store.sequences import SequenceStore


def with_origin(store: SequenceStore, data: Data) -> SequenceStore:
    """The store, with what `data` has added to the way from files to its rows."""
    held = store.origin
    origin = {**held, **_settings(data)}
    origin["missing"] = list(dict.fromkeys([*held.get("missing", []), *data.missing]))
    if data.channels:
        origin["channels"] = list(store.schema.channels)
    earlier = held.get("relabel", {}) if data.label == held.get("label") else {}
    chained = {old: data.relabel.get(str(new), new) for old, new in earlier.items()}
    origin["relabel"] = {**data.relabel, **chained}
    return replace(store, origin={key: value for key, value in origin.items() if value})


def _settings(data: Data) -> dict[str, Any]:
    """The settings that were given. Only values are redacted: `key` names an array."""
    given = data.model_dump(mode="json", include={*Reading.model_fields})
    if data.source:
        options = data.reader().model_dump(mode="json", exclude={"format"}, exclude_defaults=True)
        given["options"] = {key: redact(value) for key, value in options.items()}
    return {key: value for key, value in given.items() if value}


def matched_to(old: SequenceStore, data: Data) -> Data:
    """`data`, with the store's own cutting and choice of channels where it gives none."""
    held = Reading.parse({key: old.origin[key] for key in old.origin.keys() & Reading.model_fields})
    for key in ("rate", "windows"):
        if getattr(data, key) not in (None, getattr(held, key)):
            raise InputError(f"{old.url} was made with other {key}: {getattr(held, key)}")
    keys = ("rate", "windows", "channels", "skeleton", "missing")
    return data.model_copy(update={key: getattr(data, key) or getattr(held, key) for key in keys})
