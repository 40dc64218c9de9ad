"""Validated settings, shared by job files and estimators."""
