"""What training chose, as it appears in metrics.json and in the model."""

from typing import Any

from dasksice.learning.kernels import WeightedKernel
from dasksice.learning.tuning import Tuned
from dasksice.pipeline.training.bench import Bench
from dasksice.settings.model import Learner

Record = dict[str, Any]


def record(
    learner: Learner, bench: Bench, trials: dict[str, float], tuned: Tuned, support: int
) -> Record:
    """`trials` are the cross-validated accuracies of the candidate recipes."""
    recipe, trial = bench.training.recipe, tuned.trial
    validated = bench.problem.folds.max() > 0
    return {
        "rows": len(bench.training.rows),
        "learner": learner,
        "tuned_on": len(bench.rows),
        "recipe": recipe.name or None,
        "recipe_accuracies": trials,
        "mirror": bench.training.study.copies > 1,
        "whiten": recipe.whiten,
        "weighting": bench.training.study.settings.weights,
        "width": trial.width,
        "C": trial.cost,
        "validation_accuracy": trial.accuracy if validated else None,
        "support": support,
        "temperature": tuned.temperature,
        "bounds": tuned.bounds,
        "descriptors": [
            {
                "title": descriptor.title,
                "settings": descriptor.model_dump(mode="json", exclude_none=True),
                "levels": descriptor.level_names(),
                **_weights(kernel),
            }
            for descriptor, kernel in zip(recipe.descriptors, bench.kernels(trial), strict=True)
        ],
    }


def _weights(kernel: WeightedKernel) -> dict[str, Any]:
    """`weights` is each level's share, which for beta is beta itself; `matrix` is M."""
    return {
        "gamma": kernel.base.gamma,
        "weights": kernel.weights.sum(axis=0).tolist(),
        "matrix": kernel.weights.tolist(),
    }
