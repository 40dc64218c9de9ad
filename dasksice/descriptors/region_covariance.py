"""The region covariance of an image (Tuzel, Porikli and Meer 2006)."""

from typing import Literal

from dasksice.descriptors.covariance import RidgeHierarchy
from dasksice.descriptors.image_moments import ImageMoments
from dasksice.errors import InputError
from dasksice.features.schema import Schema


class RegionCovariance(ImageMoments, RidgeHierarchy):
    """The logarithm of the local features' covariance. Pixels are many, so ridges can be small."""

    kind: Literal["region-covariance"] = "region-covariance"

    usual_levels = 2
    usual_range = (0.01, 0.0001)

    def shape(self, schema: Schema) -> tuple[int, int]:
        if schema.kind != "image":
            raise InputError('region-covariance is for images; use "covariance" for series')
        return super().shape(schema)
