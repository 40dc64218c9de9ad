"""Published accuracies beside ours: the tables of docs/results.md, from jobs/paper.

    python benchmarks/tables.py [JOB...] [--out runs/tables] [--set key=value]

A JOB is a file's name without `.toml`; by default all run. A second run reuses the first's work.
"""

import argparse
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness import data_folder, print_table

import dasksice

JOBS = Path(__file__).parent.parent / "jobs" / "paper"

SICE_SETS = {
    "table1-hdm05": "HDM05",
    "table2-msrc12": "MSRC-12",
    "table3-msr-action3d": "MSR-Action3D",
    "table4-msr-dailyactivity3d": "MSR-DailyActivity3D",
    "table5-abide": "ABIDE (ADHD-200)",
}
# Zhang, Wang, Zhou and Li (2016), Tables 1 to 6, in the order above. HDM05 is their 14 classes.
SICE_PUBLISHED: dict[str, Sequence[float | None]] = {
    "Cov-RP": (91.5, 89.2, 74.0, 85.0, 55.8),
    "InverseCov-RP": (91.5, 89.2, 74.0, 85.0, 55.8),
    "Cov-RP, tuned ridge": (None,) * 5,
    "Hierarchy of Cov3DJs": (None, 91.7, 90.5, None, None),
    "Ker-RP-POL": (93.6, 90.5, 96.2, 96.9, 54.3),
    "Ker-RP-RBF": (96.8, 92.3, 96.9, 96.3, 58.4),
    "SICE-RP": (96.8, 92.5, 96.5, 93.1, 69.0),
    "SICE-RP beta": (96.8, 92.8, 96.9, 95.0, 72.5),
    "SICE-RP M": (97.3, 93.3, 96.9, 95.0, 73.2),
    "MKL": (96.8, 93.1, 95.8, 94.4, None),
    "EMK": (96.3, 92.7, 95.7, 92.5, None),
}
# Koniusz (2016), by job and then by the name of the point.
SLIDES_PUBLISHED = {
    "slides-florence3d": {"SCK": 92.98, "DCK, six joints": 93.03, "DCK": 92.77, "SCK+DCK": 95.47},
    "slides-utkinect": {"SCK": 96.08, "DCK": 97.69, "SCK+DCK": 98.39},
    "slides-msr-action3d": {"all 20 classes": 92.7, "AS1 to AS3": 96.0},
}
GRIDS = ("slides-power", "slides-pivots")

# A sweep's points, by their choices on its axes.
Points = dict[tuple[str, ...], dict[str, Any]]


def run(name: str, out: Path, overrides: Sequence[str]) -> Points:
    text = (JOBS / f"{name}.toml").read_text(encoding="utf-8")
    job = tomllib.loads(text.replace("../../data", data_folder().absolute().as_posix()))
    job["cache"] = {"path": str(out / "cache")}
    summary = dasksice.sweep(job, out / name, overrides=overrides)
    points = [point for data_set in summary["data_sets"] for point in data_set["points"]]
    points.sort(key=lambda point: point["point"])
    return {tuple(point["choices"].values()): point for point in points}


def measured(point: dict[str, Any] | None) -> str:
    return f"{100 * point['accuracy']:.1f}" if point else "-"


def interval(point: dict[str, Any] | None) -> str:
    return (
        " to ".join(f"{100 * end:.1f}" for end in point["intervals"]["accuracy"]) if point else ""
    )


def sice_rows(results: dict[str, Points]) -> Iterator[list[str]]:
    for method, figures in SICE_PUBLISHED.items():
        published = dict(zip(SICE_SETS, figures, strict=True))
        cells = [
            measured(points.get((method,))) + (f" ({published[name]})" if published[name] else "")
            for name, points in results.items()
        ]
        yield [method, *cells]
    yield [
        "95% interval of SICE-RP M",
        *(interval(p.get(("SICE-RP M",))) for p in results.values()),
    ]


def slides_rows(results: dict[str, Points]) -> Iterator[list[object]]:
    for name, points in results.items():
        for method, published in SLIDES_PUBLISHED[name].items():
            point = points.get((method,))
            yield [name, method, published, measured(point), interval(point)]


def print_grid(points: Points) -> None:
    """A column for each choice on the first of two axes, and a row for each on the second."""
    across, down = next(iter(points.values()))["choices"]
    columns, rows = (list(dict.fromkeys(choices)) for choices in zip(*points, strict=True))
    print_table(
        [f"{down} by {across}", *columns],
        ([row, *(measured(points.get((column, row))) for column in columns)] for row in rows),
    )


def main() -> None:
    known = [*SICE_SETS, *SLIDES_PUBLISHED, *GRIDS]
    parser = argparse.ArgumentParser(description="Published accuracies beside ours.")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(known))
    parser.add_argument("--out", type=Path, default=Path("runs/tables"))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    if strangers := set(given.jobs) - set(known):
        parser.error(f"unknown job {min(strangers)!r}; choose from {', '.join(known)}")
    results = {name: run(name, given.out, given.set) for name in given.jobs or known}

    if sice := {name: results[name] for name in SICE_SETS if name in results}:
        print("\nThe SICE paper: measured accuracy (published)\n")
        print_table(["Method", *map(SICE_SETS.__getitem__, sice)], sice_rows(sice))
    if slides := {name: results[name] for name in SLIDES_PUBLISHED if name in results}:
        print("\nThe tensor slides\n")
        print_table(["Job", "Point", "Published", "Measured", "95% interval"], slides_rows(slides))
    for name in filter(results.__contains__, GRIDS):
        print(f"\n{name}\n")
        print_grid(results[name])


if __name__ == "__main__":
    main()
