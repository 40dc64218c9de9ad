"""From training rows to a model: tune the kernel, then fit a classifier to suit their number."""

from dasksice.pipeline.training.trainer import Trainer

__all__ = ["Trainer"]
