"""Every descriptor, by its `kind`. A new one is one file, and one line in the call below."""

from dasksice.descriptors.alignment import Alignment
from dasksice.descriptors.bag_of_words import BagOfWords
from dasksice.descriptors.base import Description, Descriptor, Fitted
from dasksice.descriptors.covariance import Covariance, InverseCovariance
from dasksice.descriptors.dck import Dck
from dasksice.descriptors.either_side import EitherSide
from dasksice.descriptors.fisher_vector import FisherVector
from dasksice.descriptors.kernel_matrix import KernelMatrix
from dasksice.descriptors.region_covariance import RegionCovariance
from dasksice.descriptors.registry import DESCRIPTORS, AnyDescriptor, register
from dasksice.descriptors.sck import Sck
from dasksice.descriptors.sice import Sice
from dasksice.descriptors.spectrum import Spectrum
from dasksice.descriptors.temporal import Temporal
from dasksice.descriptors.tensor_pooling import TensorPooling
from dasksice.descriptors.tensor_sparse_coding import TensorSparseCoding
from dasksice.descriptors.tosst import Tosst
from dasksice.descriptors.vlat import Vlat

__all__ = ["DESCRIPTORS", "AnyDescriptor", "Description", "Descriptor", "Fitted"]

register(
    Sice,
    Covariance,
    InverseCovariance,
    KernelMatrix,
    Temporal,
    EitherSide,
    Alignment,
    Spectrum,
    Sck,
    Dck,
    Tosst,
    RegionCovariance,
    TensorSparseCoding,
    TensorPooling,
    BagOfWords,
    FisherVector,
    Vlat,
)
