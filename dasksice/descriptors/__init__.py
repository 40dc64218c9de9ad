"""Every descriptor, by its `kind`. A new one is one file, and one line in the call below."""

from dasksice.descriptors.alignment import Alignment
from dasksice.descriptors.base import Description, Descriptor, Fitted
from dasksice.descriptors.covariance import Covariance, InverseCovariance
from dasksice.descriptors.dck import Dck
from dasksice.descriptors.kernel_matrix import KernelMatrix
from dasksice.descriptors.registry import DESCRIPTORS, AnyDescriptor, register
from dasksice.descriptors.sck import Sck
from dasksice.descriptors.sice import Sice
from dasksice.descriptors.temporal import Temporal
from dasksice.descriptors.tosst import Tosst

__all__ = ["DESCRIPTORS", "AnyDescriptor", "Description", "Descriptor", "Fitted"]

register(
    Sice,
    Covariance,
    InverseCovariance,
    KernelMatrix,
    Temporal,
    Alignment,
    Sck,
    Dck,
    Tosst,
)
