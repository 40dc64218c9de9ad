"""`dasksice predict`: a saved model applied to new data."""

from pathlib import PurePosixPath
from typing import Annotated

import typer
from typer import Argument, Option

from dasksice.cli.arguments import InputOverrides, ModelPath
from dasksice.errors import InputError, counted


def predict(
    model: ModelPath,
    inputs: Annotated[list[str], Argument(metavar="INPUT", help="A store, or files and folders.")],
    out: Annotated[str, Option(metavar="FILE.csv", help="Where to write the predictions.")],
    overrides: InputOverrides = None,
    pool: Annotated[
        str | None, Option(metavar="COLUMN", help="One prediction for each value of this column.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace any file at --out.")] = False,
) -> None:
    """Predict the class of each new sequence."""
    from dasksice.pipeline.cluster import start_early

    start_early()
    from dasksice import api
    from dasksice.cli.session import terminal_progress
    from dasksice.pipeline.tables import is_score_table, write_csv
    from dasksice.settings.cluster import Cluster
    from dasksice.store import files
    from dasksice.store.redaction import redact

    target = files.absolute(out)
    if PurePosixPath(out).suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"--out {out}: predictions are written as CSV, so end the name in .csv")
    if files.exists(target) and not (overwrite or is_score_table(target)):
        raise InputError(f"{out} exists and holds no predictions; pass --overwrite to replace it")
    table = api.predict(
        model,
        inputs,
        pool=pool,
        overrides=overrides or (),
        cluster=Cluster.parse({}),
        progress=terminal_progress(),
    )
    write_csv(target, table)
    typer.echo(redact(f"{counted(len(table), 'prediction')} in {out}"))
