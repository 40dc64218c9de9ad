"""The `dasksice` command. Each subcommand imports what it needs only once it runs."""

import atexit
import gc
import sys

import typer

from dasksice.cli import cache, demo, export, ingest, inspect, jobs, predict
from dasksice.errors import InputError, RunError
from dasksice.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    ingest.ingest,
    jobs.plan,
    jobs.run,
    jobs.sweep,
    predict.predict,
    export.export,
    inspect.inspect,
):
    app.command()(command)
app.add_typer(cache.app, name="cache")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"dasksice {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Show the version."
    ),
) -> None:
    """Classify multivariate sequences and images by how their channels vary together."""


def main() -> None:
    """Exit with 0 when done, 2 for bad input or a bad job, and 1 for anything else."""
    from dasksice.pipeline.cluster.signals import stop_on_sigterm

    # Searching the imported modules for garbage, again and again and at exit, costs over a second.
    gc.set_threshold(2_000, 10, 100)
    atexit.register(gc.freeze)
    try:
        with stop_on_sigterm():
            app(prog_name="dasksice")
    except Exception as error:
        import traceback

        from dasksice.store.redaction import redact

        # s3fs turns the server's refusals into OSError, but not absent credentials or no answer.
        from_s3 = type(error).__module__ == "botocore.exceptions"
        expected = from_s3 or isinstance(error, InputError | RunError | OSError)
        typer.echo(redact(f"error: {error}" if expected else traceback.format_exc()), err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
