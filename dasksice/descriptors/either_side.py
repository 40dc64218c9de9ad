"""Any descriptor of skeletons, made the same for the left-handed and the right-handed."""

from typing import Literal

import numpy as np

from dasksice.descriptors.base import Description, Fitted, summarised
from dasksice.descriptors.wrapper import Wrapper
from dasksice.errors import InputError
from dasksice.features.body import mirror
from dasksice.features.schema import Schema


class EitherSide(Wrapper):
    """Each entry is the larger of those `of` the clip and of its mirror image.

    Their mean would not tell one hand doing much from both hands doing a little.
    """

    kind: Literal["either-side"] = "either-side"

    def shape(self, schema: Schema) -> tuple[int, int]:
        if not (schema.skeleton and schema.skeleton.pairs):
            raise InputError("either-side needs a skeleton layout with left and right `pairs`")
        return self.of.shape(schema)

    def transform(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> Description:
        assert schema.skeleton is not None
        views = sequence, mirror(sequence, schema.skeleton)
        seen, mirrored = (self.of.transform(view, schema, fitted) for view in views)
        return Description(np.maximum(seen.vectors, mirrored.vectors), summarised([seen, mirrored]))
