"""What goes on a run's page and on a sweep's."""

from typing import Any

import numpy as np

from dasksice.pipeline.connections import class_connections, sice_within
from dasksice.pipeline.run import Outcome
from dasksice.pipeline.workspace import Workspace
from dasksice.report.confusion import confusion_view
from dasksice.report.levels import Weighed, weighed_descriptors
from dasksice.report.networks import Networks
from dasksice.report.rendering import render
from dasksice.report.stick_figure import StickFigure
from dasksice.report.timeline import STEPS, timeline_view
from dasksice.settings.data import Data
from dasksice.store.redaction import redact

_POSED_CLIPS = 8


def run_page(space: Workspace, outcome: Outcome) -> str:
    """The report of one job. Its connections are solved now, unless the cache has them."""
    metrics, predictions = outcome.metrics, outcome.predictions
    descriptors = list(weighed_descriptors(metrics))
    is_scored = metrics["accuracy"] is not None
    return render(
        "run.html",
        title=_title(outcome.job.data),
        job=outcome.job,
        schema=outcome.study.store.schema,
        metrics=metrics,
        training=metrics["training"],
        tested=len(np.unique(predictions.rows[predictions.truth >= 0])),
        descriptors=descriptors,
        confusion=confusion_view(metrics["confusion"], metrics["classes"]) if is_scored else None,
        timeline=timeline_view(predictions),
        steps=STEPS,
        networks=space.repairing(lambda: _networks(space, outcome, descriptors)),
    )


def sweep_page(summary: dict[str, Any]) -> str:
    """The comparison of a sweep's points, from the content of summary.json."""
    errors = tuple(point["error"] for point in summary["failed"])
    # Failures have a table of their own.
    warnings = [line for line in summary["warnings"] if not line.endswith(errors)]
    return render("sweep.html", title="Sweep", summary=summary, warnings=warnings)


def _title(data: Data) -> str:
    """The last part of the data's location that is not a pattern."""
    parts = redact(data.store or data.source[0]).split("/")
    return next((part for part in reversed(parts) if part and "*" not in part), "Run")


def _networks(space: Workspace, outcome: Outcome, descriptors: list[Weighed]) -> Networks | None:
    """Of the SICE with the most weight, if the recipe has any."""
    sparse = [one for one in descriptors if sice_within(one.descriptor)]
    if not sparse:
        return None
    heaviest, store = max(sparse, key=lambda one: one.weight), outcome.study.store
    connections = class_connections(
        space, outcome.study.cohort, heaviest.descriptor, outcome.trained
    )
    figure = None
    if store.schema.skeleton and not connections.descriptor.prepare.distances:
        clips = store.rows(outcome.trained[:_POSED_CLIPS]).read()
        figure = StickFigure.of(store.schema.skeleton, clips)
    return Networks(connections, store.schema, figure, heaviest.weight)
