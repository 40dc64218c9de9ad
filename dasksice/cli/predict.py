"""`dasksice predict`: a saved model applied to new data."""

from typing import Annotated

import typer
from typer import Argument, Option

from dasksice.cli.arguments import Overrides


def predict(
    model: Annotated[str, Argument(help="A saved model, or the folder of a run.")],
    inputs: Annotated[
        list[str], Argument(metavar="INPUT...", help="A store, or files and folders.")
    ],
    out: Annotated[str, Option(metavar="FILE.csv", help="Where to write the predictions.")],
    overrides: Overrides = None,
    pool: Annotated[
        str | None, Option(metavar="COLUMN", help="One prediction for each value of this column.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace any file at --out.")] = False,
) -> None:
    """Predict each sequence's class. --set takes keys of the data, cluster and cache tables."""
    from dasksice.pipeline.cluster import start_early

    start_early()
    from dasksice import api
    from dasksice.cli.session import terminal_progress
    from dasksice.errors import InputError
    from dasksice.pipeline.tables import is_score_table, write_csv
    from dasksice.settings.cluster import Cluster
    from dasksice.store import files
    from dasksice.store.redaction import redact

    target = files.absolute(out)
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
    typer.echo(redact(f"{len(table):,} predictions in {out}"))
