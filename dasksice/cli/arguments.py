"""The arguments that several commands share."""

from typing import Annotated

from typer import Argument, Option

JobPath = Annotated[str, Argument(metavar="JOB", help="A TOML job file.")]
OutFolder = Annotated[
    str, Option("--out", metavar="DIR", help="The folder or URL for the results.")
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in model.weights=m."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
