"""`dasksice ingest`: files into a sequence store."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from dasksice.errors import InputError, counted, some


def ingest(
    format: Annotated[
        str,
        Argument(metavar="FORMAT", help="table for CSV files; or numpy, images, ntu and so on."),
    ],
    source: Annotated[
        list[str], Argument(metavar="SOURCE", help="Files, folders or quoted patterns with *.")
    ],
    store: Annotated[str, Argument(metavar="STORE", help="The store to write: a path or a URL.")],
    folders: Annotated[
        str | None,
        Option(metavar="COLUMNS", help="Columns from folder names: label, or label/subject."),
    ] = None,
    pattern: Annotated[
        str | None, Option(metavar="NAME", help="Columns from file names: '{subject}_{label}_*'.")
    ] = None,
    join: Annotated[
        str | None, Option(metavar="FILE", help="A table of labels, such as participants.tsv.")
    ] = None,
    on: Annotated[
        str | None, Option(metavar="COLUMN", help="The joined table's column of file names.")
    ] = None,
    exclude: Annotated[
        str | None, Option(metavar="FILE", help="A file of ids to leave out, one a line.")
    ] = None,
    skeleton: Annotated[
        str | None, Option(metavar="NAME", help="The joint layout, such as kinect-v1.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="KEY=VALUE", help="Any key of a job's data table, or of the format."
        ),
    ] = None,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Leave out bad files.")] = False,
    append: Annotated[bool, Option("--append", help="Add to an existing store.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing store.")] = False,
    workers: Annotated[
        int | None, Option(metavar="N", min=0, help="Worker processes; 0 for threads.")
    ] = None,
) -> None:
    """Read files into a sequence store."""
    from dasksice.pipeline.cluster import start_early

    if workers:
        start_early()

    from dasksice.cli.session import session
    from dasksice.pipeline import ingest as pipeline
    from dasksice.settings.data import Data
    from dasksice.settings.overrides import apply_overrides

    if on and not join:
        raise InputError("--on names a column of the table of labels, so give --join too")
    given: dict[str, Any] = {
        "format": format,
        "source": source,
        "folders": folders and folders.split("/"),
        "pattern": pattern,
        "join": join and {"file": join, "on": on},
        "exclude": exclude,
        "skeleton": skeleton,
        "skip_bad": skip_bad,
    }
    table = {key: value for key, value in given.items() if value}
    assignments = [text.removeprefix("data.") for text in settings or ()]
    data = Data.parse(apply_overrides(table, assignments))
    if workers is None and pipeline.is_small(data):
        workers = 0
    with session(workers=workers) as engine:
        written = pipeline.ingest(data, store, engine, append, overwrite)
    summary = written.summary()
    typer.echo(
        f"{store}: {counted(summary['sequences'], 'sequence')}, {summary['frames']:,} frames\n"
        f"{counted(summary['channels'], 'channel')}: {some(written.schema.channels, 12)}\n"
        f"columns: {some(summary['columns'], 12)}"
    )
