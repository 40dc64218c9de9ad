"""Every descriptor, by its `kind`. A new one is one file, and one line in the call below."""

from dasksice.descriptors.base import Description, Descriptor, Fitted
from dasksice.descriptors.covariance import Covariance, InverseCovariance
from dasksice.descriptors.kernel_matrix import KernelMatrix
from dasksice.descriptors.registry import DESCRIPTORS, AnyDescriptor, register
from dasksice.descriptors.sice import Sice
from dasksice.descriptors.temporal import Temporal

__all__ = ["DESCRIPTORS", "AnyDescriptor", "Description", "Descriptor", "Fitted"]

register(
    Sice,
    Covariance,
    InverseCovariance,
    KernelMatrix,
    Temporal,
)
