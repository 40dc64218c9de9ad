"""`dasksice export`: descriptors, precision matrices and the learned kernel, as Zarr arrays."""

from typing import Annotated

import typer
from typer import Argument, Option

from dasksice.cli.arguments import InputOverrides, ModelPath


def export(
    model: ModelPath,
    out: Annotated[str, Option(metavar="FILE.zarr", help="Where to write the arrays.")],
    inputs: Annotated[
        list[str] | None,
        Argument(
            metavar="INPUT",
            help="A job file, a store, or files and folders; by default the run's own data.",
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="descriptors, precisions or kernel; repeat it for several."),
    ] = None,
    overrides: InputOverrides = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export.")] = False,
) -> None:
    """Write descriptors, precision matrices and the kernel to Zarr."""
    from dasksice.pipeline.cluster import start_early

    start_early()
    from dasksice import api
    from dasksice.cli.session import terminal_progress
    from dasksice.settings.cluster import Cluster

    shapes = api.export(
        model,
        out,
        inputs or (),
        only=only or (),
        overwrite=overwrite,
        overrides=overrides or (),
        cluster=Cluster.parse({}),
        progress=terminal_progress(),
    )
    for path, shape in shapes.items():
        typer.echo(f"{path}: {' x '.join(f'{size:,}' for size in shape)}")
