"""`dasksice cache`: list and prune the finished work that reruns reuse."""

import json
import time
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from dasksice.cli.arguments import AsJson
from dasksice.cli.text import table

if TYPE_CHECKING:
    from dasksice.store.cache import Cache

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List or prune cached stages.")

Place = Annotated[
    str, Argument(metavar="CACHE", help="A cache folder, or a job file that uses one.")
]


@app.command("list")
def list_entries(place: Place = "dasksice-cache", as_json: AsJson = False) -> None:
    """Show each cached stage's size and last use."""
    from dask.utils import format_bytes

    entries = list(_cache(place).entries())
    if as_json:
        typer.echo(json.dumps([entry._asdict() for entry in entries], indent=2))
        return
    rows = []
    for stage, members in groupby(entries, lambda entry: entry.stage):
        sizes, uses = zip(*((entry.bytes, entry.used) for entry in members), strict=True)
        day = time.strftime("%F %R", time.localtime(max(uses)))
        rows.append({"stage": stage, "size": format_bytes(sum(sizes)), "last used": day})
    for line in table(rows):
        typer.echo(line)
    typer.echo(f"{format_bytes(sum(entry.bytes for entry in entries))} in all")


@app.command()
def prune(
    place: Place = "dasksice-cache",
    stages: Annotated[
        list[str] | None,
        Option("--stage", metavar="NAME", help="Only this stage; repeat it for several."),
    ] = None,
    older_than: Annotated[
        float | None, Option(metavar="DAYS", min=0, help="Only what has lain unused this long.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Everything.")] = False,
) -> None:
    """Delete cached stages. Stores, runs and saved models never depend on them."""
    from dask.utils import format_bytes

    from dasksice.errors import InputError, unknown
    from dasksice.store.cache import STAGES

    if not (stages or everything or older_than is not None):
        raise InputError("say what to prune: --stage NAME, --older-than DAYS or --all")
    if strangers := set(stages or ()) - set(STAGES):
        raise InputError(unknown("stage", min(strangers), STAGES))
    cache, freed = _cache(place), 0
    latest = float("inf") if older_than is None else time.time() - 86_400 * older_than
    for entry in list(cache.entries()):
        if entry.stage in (stages or STAGES) and entry.used <= latest:
            cache.remove(entry)
            freed += entry.bytes
    typer.echo(f"{format_bytes(freed)} freed")


def _cache(place: str) -> "Cache":
    from dasksice.settings.job import JobFile
    from dasksice.store import files
    from dasksice.store.cache import Cache

    return Cache(JobFile.read(place).cache() if place.endswith(".toml") else files.absolute(place))
