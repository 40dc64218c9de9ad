"""Every way in: files, arrays and stores all pass one cleaning policy into a sequence store."""

from dasksice.pipeline.ingest.arrays import conform, write_store
from dasksice.pipeline.ingest.building import ingest
from dasksice.pipeline.ingest.listing import is_small
from dasksice.pipeline.ingest.opening import open_data, open_input

__all__ = ["conform", "ingest", "is_small", "open_data", "open_input", "write_store"]
