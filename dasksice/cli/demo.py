"""`dasksice demo`: simulated skeletons through the whole job."""

from typing import Annotated

import typer

from dasksice.cli import jobs
from dasksice.cli.arguments import Overrides

JOB = """\
# Simulated actions: odd subjects train, and even subjects are scored.
[data]
store = "simulated.zarr"
label = "label"
group = "subject"

[split]
test = { subject = [2, 4, 6, 8] }

[[descriptor]]
kind = "sice"
levels = 10
features = ["values", "time"]

[model]
weights = "beta"
"""


def demo(
    out: Annotated[
        str, typer.Option(metavar="DIR", help="The folder or URL to work in.")
    ] = "dasksice-demo",
    overrides: Overrides = None,
) -> None:
    """Train, score and report on simulated skeletons."""
    from dasksice.pipeline.cluster import start_early

    start_early()
    from dasksice.errors import InputError
    from dasksice.features.simulation import simulate
    from dasksice.pipeline.ingest import write_store
    from dasksice.store import files
    from dasksice.store.sequences import read_header

    folder = files.absolute(out)
    job, store = f"{folder}/job.toml", f"{folder}/simulated.zarr"
    if files.exists(job) and files.read_bytes(job) != JOB.encode():
        raise InputError(
            f"{job} is not the demo's; give it to `dasksice run`, or choose another --out"
        )
    if read_header(store) is None:
        clips = simulate(classes=8, subjects=8, sequences=320)
        write_store(store, clips, clips.table, skeleton=clips.skeleton)
    files.write_bytes(job, JOB.encode())
    typer.echo("The demo's data are simulated.")
    jobs.run(job, out, overrides)
