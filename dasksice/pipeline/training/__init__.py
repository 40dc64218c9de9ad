"""From training rows to a model: tune the kernel, then fit the classifier that suits their number."""

from dasksice.pipeline.training.trainer import Trainer

__all__ = ["Trainer"]
