"""What is kept on disk, as Zarr and JSON under any fsspec URL."""
