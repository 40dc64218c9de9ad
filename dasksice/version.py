"""The release number, read by the build and recorded in everything that is saved."""

__version__ = "0.1.0"
