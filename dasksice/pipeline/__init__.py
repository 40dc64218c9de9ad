"""The stages of a job, run on Dask."""
