"""Time `sice_path` beside warm-started glassoFast, and `log_vectors` beside NumPy's `eigh`.

    python benchmarks/solver.py            the four main inputs
    python benchmarks/solver.py --shapes   other real sets, and simulated ones of 6 to 400 channels
    python benchmarks/solver.py --all      no peer: solve every real sequence and count failures

Both solvers get one core and ten penalties. `sice_path` runs whole, at its default tolerance.
glassoFast (R, with `Rscript` on the path) runs at the loosest threshold, in steps of two, that
keeps `|log S - log S*| / |log S*|` within 1e-3 at every level of the input's sample.
Times are the best of five; glassoFast stops repeating once it has run for a second.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from harness import print_table, seconds
from solver_inputs import MAIN, OTHER_REAL, SIMULATED, Input
from threadpoolctl import threadpool_limits

from dasksice import InputError, sice_path
from dasksice.numerics.spd import log_vectors, matrix_log, vectorise

ACCURACY = 1e-3
REPEATS = 5
THRESHOLDS = [0.8192 / 2**step for step in range(24)]


def glasso_fast(
    covariances: np.ndarray, penalties: np.ndarray, threshold: float, repeats: int = 1
) -> tuple[np.ndarray, float]:
    """The peer's precisions, and its seconds as timed inside R."""
    count, size, _ = covariances.shape
    with tempfile.TemporaryDirectory() as folder:
        given, taken = Path(folder, "in"), Path(folder, "out")
        np.r_[count, size, len(penalties), penalties, covariances.ravel()].tofile(given)
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, given, taken, str(threshold), str(repeats)], check=True)
        numbers = np.fromfile(taken)
    return numbers[:-1].reshape(count, len(penalties), size, size), numbers[-1]


def worst_error(vectors: np.ndarray, reference: np.ndarray) -> float:
    errors = np.linalg.norm(vectors - reference, axis=-1)
    return float((errors / np.linalg.norm(reference, axis=-1)).max())


def exact_vectors(precisions: np.ndarray) -> np.ndarray:
    return vectorise(matrix_log(precisions))


def log_error(precisions: np.ndarray, reference: np.ndarray) -> float:
    try:
        return worst_error(exact_vectors(precisions), reference)
    except InputError:
        return np.inf


def loosest_threshold(
    covariances: np.ndarray, penalties: np.ndarray, reference: np.ndarray
) -> float:
    """Step from a typical threshold towards the edge of the accuracy."""

    def passes(place: int) -> bool:
        precisions = glasso_fast(covariances, penalties, THRESHOLDS[place])[0]
        return log_error(precisions, reference) <= ACCURACY

    place = 12
    if not passes(place):
        return THRESHOLDS[next(filter(passes, range(place + 1, len(THRESHOLDS))))]
    while place and passes(place - 1):
        place -= 1
    return THRESHOLDS[place]


def compare(given: Input, memory: Path, ratios: list[float]) -> list[object]:
    covariances, penalties = np.array(list(given.covariances(given.sample))), given.penalties
    count, size, _ = covariances.shape
    optima = [sice_path(each, penalties, tolerance=1e-6).precisions for each in covariances]
    reference = exact_vectors(np.array(optima))
    thresholds = json.loads(memory.read_text()) if memory.exists() else {}
    if given.name not in thresholds:
        thresholds[given.name] = loosest_threshold(covariances, penalties, reference)
        memory.write_text(json.dumps(thresholds, indent=1))

    theirs, their_time = glasso_fast(covariances, penalties, thresholds[given.name], REPEATS)
    ours = np.array([sice_path(each, penalties).precisions for each in covariances])
    our_time = seconds(lambda: [sice_path(each, penalties).gaps for each in covariances], REPEATS)
    log_time = seconds(lambda: [log_vectors(each) for each in ours], REPEATS)
    eigh_time = seconds(lambda: [exact_vectors(each) for each in ours], 2)
    ratios.append(their_time / our_time)
    return [
        given.name,
        size,
        *(f"{1e3 * each / count:.3g}" for each in (their_time, our_time)),
        f"{ratios[-1]:.1f}x",
        *(f"{log_error(each, reference):.1e}" for each in (theirs, ours)),
        f"{1e3 * log_time / count:.3g}",
        f"{eigh_time / log_time:.1f}x",
        f"{worst_error(log_vectors(ours), exact_vectors(ours)):.0e}",
    ]


def survey(given: Input) -> list[object]:
    """A solve fails unless it converged, with a finite gap and a Cholesky factor."""
    sequences, failures, largest, spent = 0, 0, 0.0, 0.0
    for covariance in given.covariances(None):
        start = time.process_time()
        path = sice_path(covariance, given.penalties)
        spent += time.process_time() - start
        np.linalg.cholesky(path.precisions)
        sequences += 1
        failures += np.count_nonzero(~(path.converged & np.isfinite(path.gaps)))
        largest = max(largest, path.gaps.max())
    return [given.name, sequences, failures, f"{largest:.2g}", f"{1e3 * spent / sequences:.3g}"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--shapes", action="store_true")
    mode.add_argument("--all", action="store_true")
    parser.add_argument("--only", default="", help="a regular expression for the inputs' names")
    parser.add_argument("--thresholds", type=Path, help="a JSON file that remembers the search")
    options = parser.parse_args()
    if options.all:
        header = ["input", "sequences", "failed solves", "largest gap", "ms a sequence"]
        print_table(header, map(survey, MAIN + OTHER_REAL))
        return

    inputs = OTHER_REAL + SIMULATED if options.shapes else MAIN
    inputs = [each for each in inputs if re.search(options.only, each.name)]
    ratios: list[float] = []
    header = ["input", "channels", "glassoFast ms", "sice_path ms", "speed-up"]
    header += ["their error", "our error", "log_vectors ms", "over eigh", "its error"]
    with tempfile.TemporaryDirectory() as folder:
        memory = options.thresholds or Path(folder, "thresholds.json")
        print_table(header, (compare(each, memory, ratios) for each in inputs))
    print(f"\ngeometric mean {geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
