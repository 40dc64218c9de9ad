"""Tables of numbers, as people save them: CSV, TSV, whitespace, AFNI .1D and Parquet."""

from dasksice.readers.table.reader import Table

__all__ = ["Table"]
