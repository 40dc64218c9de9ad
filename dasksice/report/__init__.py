"""Self-contained HTML pages for a run and for a sweep."""

import html
import json
from typing import Any

from dasksice.pipeline.run import Outcome
from dasksice.pipeline.workspace import Workspace


def run_page(space: Workspace, outcome: Outcome) -> str:
    return sweep_page(outcome.metrics)


def sweep_page(summary: dict[str, Any]) -> str:
    return f"<!doctype html><pre>{html.escape(json.dumps(summary, indent=1))}</pre>"
