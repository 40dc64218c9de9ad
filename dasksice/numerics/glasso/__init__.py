"""The graphical lasso along a path of penalties."""

from dasksice.numerics.glasso.path import SicePath, sice_path

__all__ = ["SicePath", "sice_path"]
