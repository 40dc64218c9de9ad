"""Whole jobs from Python. The command line calls these too."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import pandas as pd

from dasksice import report
from dasksice.errors import InputError
from dasksice.options import listed
from dasksice.pipeline import cluster as clusters
from dasksice.pipeline.apply import apply_model, label_column
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.export import check_target, choose_contents, job_to_export, write_export
from dasksice.pipeline.grid import first_valid, points
from dasksice.pipeline.ingest import open_data, open_input
from dasksice.pipeline.outputs import OutputFolder
from dasksice.pipeline.plan import plan_job
from dasksice.pipeline.progress import Progress, Recording
from dasksice.pipeline.run import run_job, save_outcome_model
from dasksice.pipeline.sweep import results_table, run_points, summarise_sweep
from dasksice.pipeline.tables import prediction_table, write_csv
from dasksice.pipeline.workspace import Workspace
from dasksice.settings.cluster import Cluster
from dasksice.settings.job import Job, JobFile
from dasksice.settings.overrides import apply_overrides
from dasksice.store import files
from dasksice.store.cache import Cache
from dasksice.store.models import load_model, locate_model
from dasksice.store.redaction import redact

if TYPE_CHECKING:
    from distributed import Client

JobSource = str | os.PathLike[str] | Mapping[str, Any]


def run(
    job: JobSource,
    out: files.Location,
    client: "Client | None" = None,
    *,
    overrides: Iterable[str] = (),
    cluster: Cluster | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Run a job file, or its tables as a mapping, into the folder `out`, and return its metrics.

    Tasks go to `client`, or else the job's [cluster], or else `cluster`, or else local threads.
    `overrides` are `key=value` texts. Running the same job again resumes it.
    """
    settings = JobFile.read(job).overridden(overrides).job()
    resolved = settings.model_dump(mode="json", exclude={"sweep"}, exclude_none=True)
    names = ("metrics.json", "predictions.csv", "report.html", "performance.html")
    folder = OutputFolder.claim(out, names, resolved)
    recording = Recording(progress or Progress())
    with workspace(settings, client, cluster, recording) as space, ExitStack() as recorded:
        recorded.enter_context(clusters.performance_report(space.engine.client, folder / names[-1]))
        outcome = run_job(space, settings)
        with space.engine.timed("save"):
            folder.begin(resolved)
            save_outcome_model(space, outcome, folder / "model")
            write_csv(folder / "predictions.csv", prediction_table(outcome.predictions))
        metrics = outcome.metrics
        metrics |= {"warnings": redact(recording.warnings), "seconds": space.engine.seconds}
        with space.engine.timed("report"):
            files.write_bytes(folder / "report.html", report.run_page(space, outcome).encode())
            recorded.close()
        metrics["seconds"] = space.engine.rounded_seconds()
        files.write_json(folder / "metrics.json", metrics)
    return metrics


def sweep(
    job: JobSource,
    out: files.Location,
    client: "Client | None" = None,
    *,
    overrides: Iterable[str] = (),
    cluster: Cluster | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Run every point of a job's [sweep] into `out`, and return the summary. See `run`."""
    file = JobFile.read(job).overridden(overrides)
    grid = points(file)
    shared = first_valid(point.file for point in grid)
    resolved = shared.model_dump(mode="json", include={"cluster", "cache"}, exclude_none=True)
    resolved = file.as_json() | resolved
    folder = OutputFolder.claim(out, ("summary.json", "results.csv", "report.html"), resolved)
    recording = Recording(progress or Progress())
    with workspace(shared, client, cluster, recording) as space:
        results = run_points(space, grid)
        seconds = space.engine.rounded_seconds()
    summary = summarise_sweep(results) | {
        "warnings": redact(recording.warnings),
        "seconds": seconds,
    }
    folder.begin(resolved)
    write_csv(folder / "results.csv", results_table(results))
    files.write_bytes(folder / "report.html", report.sweep_page(summary).encode())
    files.write_json(folder / "summary.json", summary)
    return summary


def plan(
    job: JobSource,
    client: "Client | None" = None,
    *,
    overrides: Iterable[str] = (),
    cluster: Cluster | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Estimate a run's memory, disk, tasks and time by stage. It starts no cluster."""
    settings = JobFile.read(job).overridden(overrides).job()
    capacity = clusters.capacity(settings.cluster or cluster, client)
    with Workspace.open(
        Engine(None, progress or Progress()), settings.cache.path, capacity
    ) as space:
        return plan_job(space, settings)


def predict(
    model: files.Location,
    inputs: files.Location | Sequence[files.Location],
    client: "Client | None" = None,
    *,
    pool: str | None = None,
    overrides: Iterable[str] = (),
    cluster: Cluster | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The predictions of a saved model for a store, or for files like those it was trained on.

    `pool` names a column, such as the subject, whose rows are averaged into one prediction.
    `overrides` set keys of [data], [cluster] and [cache]; a bare key belongs to [data].
    """
    url, sources = locate_model(model), _locations(inputs)
    data, own, shared = _input_settings(overrides)
    progress = progress or Progress()
    with (
        files.scratch(shared) as scratch,
        _engine(own, client, cluster, progress, [url, scratch, *sources]) as (engine, capacity),
    ):
        return apply_model(engine, url, sources, data, pool, scratch, capacity.task_room)


def export(
    model: files.Location,
    out: files.Location,
    inputs: files.Location | Sequence[files.Location] = (),
    client: "Client | None" = None,
    *,
    only: str | Sequence[str] = (),
    overwrite: bool = False,
    overrides: Iterable[str] = (),
    cluster: Cluster | None = None,
    progress: Progress | None = None,
) -> dict[str, tuple[int, ...]]:
    """Write a model's "descriptors", "precisions" and "kernel" to Zarr, and return the shapes.

    `inputs` are a job file, or what `predict` takes; by default, the data of the model's run.
    """
    url, target = locate_model(model), files.absolute(out)
    loaded, sources = load_model(url), _locations(inputs)
    contents = choose_contents(loaded, listed(only))
    check_target(target, overwrite)
    progress = progress or Progress()
    if file := job_to_export(url, sources):
        job = file.overridden(overrides).job()
        with workspace(job, client, cluster, progress) as space:
            store = open_data(job.data, space.cache.url, space.engine)
            return write_export(space, loaded, store, job.data.label, contents, target)
    data, own, shared = _input_settings(overrides)
    with (
        files.scratch(shared) as scratch,
        _engine(own, client, cluster, progress, [url, scratch, *sources]) as (engine, capacity),
        Workspace.open(engine, scratch, capacity) as space,
    ):
        store = open_input(sources, loaded.origin, loaded.schema, scratch, engine, data)
        return write_export(space, loaded, store, label_column(loaded, data), contents, target)


def _locations(inputs: files.Location | Sequence[files.Location]) -> list[str]:
    if not all(isinstance(one, str | os.PathLike) for one in listed(inputs)):
        raise InputError(
            "inputs are the locations of files or a store; for arrays and DataFrames, "
            "use SequenceClassifier.load(model)"
        )
    return [files.absolute(one) for one in listed(inputs)]


def _input_settings(overrides: Iterable[str]) -> tuple[dict[str, Any], Cluster | None, str | None]:
    """The [data] keys, the cluster and the cache that `overrides` give for a model's input."""
    tables = apply_overrides({}, overrides)
    own = (
        Cluster.parse(tables.pop("cluster"), "cluster").anchored(".")
        if "cluster" in tables
        else None
    )
    shared = JobFile.read({"cache": tables.pop("cache")}).cache() if "cache" in tables else None
    return tables.pop("data", {}) | tables, own, shared


@contextmanager
def workspace(
    job: Job, client: "Client | None", default: Cluster | None, progress: Progress
) -> Iterator[Workspace]:
    """The job's cache, and workers that have been checked to see it and the data."""
    Cache(job.cache.path).create()
    shared = [job.cache.path, *filter(None, [job.data.store]), *job.data.source]
    with (
        _engine(job.cluster, client, default, progress, shared) as (engine, capacity),
        Workspace.open(engine, job.cache.path, capacity) as space,
    ):
        yield space


@contextmanager
def _engine(
    own: Cluster | None,
    client: "Client | None",
    default: Cluster | None,
    progress: Progress,
    shared: Sequence[str],
) -> Iterator[tuple[Engine, clusters.Capacity]]:
    cluster = own or (default if client is None else None)
    with ExitStack() as stack:
        if client is None and cluster is not None:
            client = stack.enter_context(clusters.connect(cluster, progress))
        if client is not None:
            stack.enter_context(clusters.prepare(client, shared))
        yield Engine(client, progress), clusters.capacity(cluster, client)
