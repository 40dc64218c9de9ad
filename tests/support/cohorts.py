"""Cohorts made from a table alone, for tests that read no sequences."""

import numpy as np
import pandas as pd

from dasksice.pipeline.cohort import Cohort
from dasksice.pipeline.progress import Progress
from dasksice.store.parts import ENTRY
from dasksice.store.sequences import SequenceStore


def cohort_of(columns, group=None, contents=None):
    """Rows with equal `contents` are exact duplicates. Ids are r0, r1 and so on unless given."""
    table = pd.DataFrame(columns)
    if "id" not in table:
        table["id"] = [f"r{row}" for row in range(len(table))]
    entries = np.zeros(len(table), ENTRY)
    entries["checksum"] = np.arange(len(table)) if contents is None else contents
    store = SequenceStore("memory://cohort", None, entries, table, {}, {})
    return Cohort.of(store, "label", group, Progress())
