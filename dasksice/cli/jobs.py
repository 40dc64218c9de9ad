"""The commands that take a job file: `plan`, `run` and `sweep`."""

import json
from collections.abc import Sequence
from typing import Any

import typer

from dasksice.cli.arguments import AsJson, JobPath, OutFolder, Overrides
from dasksice.cli.text import table
from dasksice.errors import counted

_POINTS_SHOWN = 10


def plan(job: JobPath, overrides: Overrides = None, as_json: AsJson = False) -> None:
    """Check a job, and estimate its memory, disk and time."""
    from dasksice import api
    from dasksice.cli.session import terminal_progress
    from dasksice.settings.cluster import Cluster

    estimate = api.plan(
        job, overrides=overrides or (), cluster=Cluster.parse({}), progress=terminal_progress()
    )
    typer.echo(json.dumps(estimate, indent=2) if as_json else _plan_text(estimate))


def run(job: JobPath, out: OutFolder, overrides: Overrides = None) -> None:
    """Train and score a job. Run it again to resume."""
    metrics = _submit("run", job, out, overrides or ())
    typer.echo(headline(metrics))
    typer.echo(f"Report: {_shown(out)}/report.html")


def sweep(job: JobPath, out: OutFolder, overrides: Overrides = None) -> None:
    """Run and compare every point of a job's [sweep]."""
    summary = _submit("sweep", job, out, overrides or ())
    for data_set in summary["data_sets"]:
        typer.echo(
            f"{data_set['name'] or 'Chosen on training rows'}: {headline(data_set['headline'])}"
        )
        for line in table([_point_row(point) for point in data_set["points"][:_POINTS_SHOWN]]):
            typer.echo(f"  {line}")
    if summary["failed"]:
        typer.echo(f"{counted(len(summary['failed']), 'point')} failed; results.csv says why")
    typer.echo(f"Report: {_shown(out)}/report.html")


def headline(metrics: dict[str, Any]) -> str:
    if metrics["accuracy"] is None:
        return "Nothing was scored: that takes a [split] with labelled test rows"
    low, high = metrics["intervals"]["accuracy"]
    return (
        f"Accuracy {metrics['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}), "
        f"balanced {metrics['balanced_accuracy']:.1%}"
    )


def _submit(verb: str, job: str, out: str, overrides: Sequence[str]) -> dict[str, Any]:
    from dasksice.pipeline.cluster import start_early

    start_early()
    from dasksice import api
    from dasksice.cli.session import terminal_progress
    from dasksice.settings.cluster import Cluster

    submit = api.run if verb == "run" else api.sweep
    return submit(
        job, out, overrides=overrides, cluster=Cluster.parse({}), progress=terminal_progress()
    )


def _shown(url: str) -> str:
    from dasksice.store.redaction import redact

    return redact(url.rstrip("/"))


def _point_row(point: dict[str, Any]) -> dict[str, str]:
    def percent(share: float | None) -> str:
        return "" if share is None else f"{share:.1%}"

    return {
        "point": f"{point['point']}: {point['method']}",
        "validation": percent(point["validation_accuracy"]),
        "test": percent(point["accuracy"]),
    }


def _plan_text(estimate: dict[str, Any]) -> str:
    from dask.utils import format_bytes, format_time

    stages: list[Any] = [*estimate["stages"], estimate | {"stage": "all"}]
    rows = [
        {
            "stage": stage["stage"],
            "tasks": f"{stage['tasks']:,}",
            "driver": format_bytes(stage["driver_bytes"]),
            "each worker": format_bytes(stage["worker_bytes"]),
            "disk": format_bytes(stage["disk_bytes"]),
            "time": format_time(stage["seconds"]) if stage["seconds"] >= 1 else "< 1 s",
        }
        for stage in stages
    ]
    opening = (
        f"{counted(estimate['sequences'], 'sequence')}, {counted(estimate['folds'], 'fold')}, "
        f"the {estimate['learner']} learner, {counted(estimate['threads'], 'task')} at once\n"
    )
    return "\n".join([opening, *table(rows)])
