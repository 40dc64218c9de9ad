"""The commands that take a job file: `plan`, `run` and `sweep`."""

import json
from collections.abc import Sequence
from typing import Any

import typer

from dasksice.cli.arguments import AsJson, JobPath, OutFolder, Overrides


def plan(job: JobPath, overrides: Overrides = None, as_json: AsJson = False) -> None:
    """Estimate a job's memory, disk, tasks and time, without running it."""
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
    """Run every combination in a job's sweep table, and compare them."""
    summary = _submit("sweep", job, out, overrides or ())
    for data_set in summary["data_sets"]:
        favourite = data_set["points"][0]
        typer.echo(
            f"{data_set['name'] or 'Chosen on training rows'}: {headline(data_set['headline'])}"
        )
        typer.echo(f"  best on training rows: point {favourite['point']}, {favourite['method']}")
    if summary["failed"]:
        typer.echo(f"{len(summary['failed'])} points failed; results.csv says why")
    typer.echo(f"Report: {_shown(out)}/report.html")


def headline(metrics: dict[str, Any]) -> str:
    if metrics["accuracy"] is None:
        return "No labelled test rows, so nothing was scored"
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


def _plan_text(estimate: dict[str, Any]) -> str:
    from dask.utils import format_bytes, format_time

    lines = [
        f"{estimate['sequences']:,} sequences, {estimate['folds']:,} fold(s), "
        f"the {estimate['learner']} learner, {estimate['threads']} task(s) at once\n",
        f"{'stage':<10}{'tasks':>10}{'driver':>14}{'each worker':>14}{'disk':>14}{'time':>14}",
    ]
    stages: list[Any] = [*estimate["stages"], estimate | {"stage": "all"}]
    for stage in stages:
        sizes = (format_bytes(stage[key]) for key in ("driver_bytes", "worker_bytes", "disk_bytes"))
        cells = "".join(f"{cell:>14}" for cell in (*sizes, format_time(stage["seconds"])))
        lines.append(f"{stage['stage']:<10}{stage['tasks']:>10,}{cells}")
    return "\n".join(lines)
