"""Keeps credentials out of logs, reports and resolved jobs."""

import re
from collections.abc import Mapping
from typing import Any

MASK = "***"

# "key" alone is how fsspec names an access key; after "tls_" it is only the path of a file.
_SECRET_NAME = re.compile(
    r"secret|token|passw|passphrase|credential|signature|authorization|connection.?string"
    r"|(access|api|account|private|customer|license).?key"
    r"|(^|[_.-])(?<!tls[_-])(key|pass|pwd|auth|sig|sas|pat)$",
    re.IGNORECASE,
)
_USER_INFO = re.compile(r"(?<=://)[^\s/@:]*(:(?!\d+/)\S*|[^\s/]*)@")
_QUERY = re.compile(r"(://[^\s?]*\?)[^\s'\"]*=[^\s'\"]*")
_NAME = re.compile(
    r"""(?<![\w.-])(?:
        (?:set(?:env)?[ ]|--)(?P<option>[\w.-]+)[ ]+(?!-)  # set NAME value, --name value
      | (?P<variable>[\w.-]+)=                             # NAME=value
      | (?P<field>[\w.-]+)["']:[ ]?                        # "name": value
    )""",
    re.VERBOSE,
)
_VALUE = re.compile(r"""(?:"[^"]*"|'[^']*'|\\.|[^\s;"'])+""")
_BEARER = re.compile(r"(?i)(authorization:\s*(?:\w+ )?)[^\s'\"]+")


def redact(value: Any) -> Any:
    """A copy of text, or of nested JSON-like settings, with every credential masked."""
    if isinstance(value, str):
        return _redact_text(value)
    if isinstance(value, Mapping):
        return {key: _redact_entry(str(key), entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [redact(entry) for entry in value]
    return value


def _redact_entry(key: str, value: Any) -> Any:
    return MASK if value and _SECRET_NAME.search(key) else redact(value)


def _redact_text(text: str) -> str:
    text = _QUERY.sub(rf"\1{MASK}", _USER_INFO.sub(f"{MASK}@", text))
    text = _BEARER.sub(rf"\1{MASK}", text)
    # From the end, so that masking one value does not move the names still to come.
    for name in reversed(list(_NAME.finditer(text))):
        value = _VALUE.match(text, name.end())
        if value and _SECRET_NAME.search(name[name.lastgroup or 0]):
            text = text[: value.start()] + MASK + text[value.end() :]
    return text
