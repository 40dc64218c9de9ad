"""The arguments that several commands share."""

from typing import Annotated

from typer import Argument, Option

JobPath = Annotated[str, Argument(metavar="JOB", help="A TOML job file.")]
ModelPath = Annotated[str, Argument(metavar="MODEL", help="A saved model, or the folder of a run.")]
OutFolder = Annotated[
    str, Option("--out", metavar="DIR", help="The folder or URL for the results.")
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in model.weights=m."),
]
InputOverrides = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Set a key of [data], [cluster] or [cache], as in format=table or cluster.workers=4.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
