import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import fsspec
import numpy as np
import pandas as pd
import pytest
from ingesting import assert_holds, column, noise, opened, save, scratch, tables

from dasksice import InputError
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import cleaning, ingest, listing, open_data
from dasksice.store import files
from dasksice.store.sequences import SequenceStore

SEQUENCES = [noise(seed=seed) for seed in range(6)]
IDS = ["run/007", "run/s2", "run/s10", "walk/007", "walk/s2", "walk/s10"]


@pytest.fixture
def raw(tmp_path):
    for name, values in zip(IDS, SEQUENCES, strict=True):
        save(tmp_path / f"raw/{name}.csv", values)
    return tmp_path / "raw"


@pytest.fixture
def a_task_a_file(monkeypatch):
    monkeypatch.setattr(listing, "_TASK_COST", 1)


def test_a_folder_is_read_in_natural_order_without_its_litter(raw):
    for litter in ("run/._007.csv", ".git/a.csv", "participants.tsv", "notes.pdf"):
        (raw / litter).parent.mkdir(exist_ok=True)
        (raw / litter).write_bytes(b"\0")
    (raw / "run/loop").symlink_to(raw)
    store = opened(raw)
    assert (column(store, "id"), store.schema.channels) == (IDS, ("x", "y", "z"))
    assert_holds(store, SEQUENCES)
    assert column(opened(f"{raw}/*/s2.csv"), "id") == ["run/s2", "walk/s2"]
    assert column(opened(raw, files="walk/s*"), "id") == ["walk/s2", "walk/s10"]


@pytest.mark.parametrize("workers", [False, True])
def test_columns_are_matched_by_name(raw, tmp_path, request, workers):
    engine = Engine()
    if workers:
        request.getfixturevalue("a_task_a_file")
        engine = Engine(request.getfixturevalue("client"))
    save(raw / "walk/s2.csv", SEQUENCES[4][:, [2, 0, 1]], names=["Z ", "X", " y"])
    assert_holds(ingest(tables(raw), tmp_path / "s", engine), SEQUENCES)


def test_all_bad_files_are_listed_at_once_and_may_be_skipped(raw, caplog):
    save(raw / "run/007.csv", noise(channels=2), names="xy")
    save(raw / "run/s2.csv", noise(), names="xyw")
    (raw / "walk/s10.csv").write_text("x,y,z\n1,2,3\n4,oops,6\n")
    with pytest.raises(InputError, match="3 bad files") as caught:
        opened(raw)
    for fault in ("007.csv: 2 channels, not 3", "s2.csv: lacks z; has w", "s10.csv, line 3"):
        assert fault in str(caught.value)
    store = opened(raw, skip_bad=True)
    assert_holds(store, SEQUENCES[2:5])
    assert store.counts == {"bad files or sequences skipped": 3}
    assert "s10.csv, line 3" in caplog.text


def test_a_file_name_that_is_not_text_is_refused(raw):
    save(raw / os.fsdecode(b"Jos\xe9.csv"), noise())
    with pytest.raises(InputError, match=r"Jos\\udce9.* rename the file"):
        opened(raw)


def test_an_excluded_file_is_never_opened(raw):
    (raw / "run/s2.csv").write_text("")
    (raw / "bad.txt").write_text("# broken\nrun/s2.csv\n007\n")
    store = opened(raw, exclude=raw / "bad.txt")
    assert column(store, "id") == ["run/s10", "walk/s2", "walk/s10"]


@pytest.mark.parametrize("header", ["", "a,tick,b\n"])
def test_a_clock_under_any_name_is_noticed(tmp_path, header):
    ticks = np.cumsum(np.random.default_rng(0).integers(9, 12, 12))
    values = np.column_stack([noise()[:, 0], ticks, noise()[:, 1]])
    np.savetxt(tmp_path / "a.csv", values, "%.4f", ",", header=header.strip(), comments="")
    with pytest.raises(InputError, match=r"column (1|'tick') only ever rises"):
        opened(tmp_path)
    assert_holds(opened(tmp_path, time=1), [values[:, [0, 2]]])
    assert_holds(opened(tmp_path, time=False), [values])


def test_long_tables_keep_their_ids_unless_two_share_one(tmp_path):
    save(tmp_path / "test.csv", noise(4), ID=["007", "007", "0", "0"], Label=[1, 1, 2, 2])
    assert opened(tmp_path).table[["id", "label"]].values.tolist() == [["007", 1], ["0", 2]]
    save(tmp_path / "train.csv", noise(2), id=["007", "007"], label=[3, 3])
    store = opened(tmp_path)
    assert column(store, "id") == ["test:007", "test:0", "train:007"]
    assert column(store, "label") == [1, 2, 3]


def test_a_label_that_changes_is_not_ignored(tmp_path):
    save(tmp_path / "a.csv", noise(4), label=[1, 1, 2, 2])
    with pytest.raises(InputError, match="'label' changes along the sequence"):
        opened(tmp_path)


def test_append_adds_only_what_is_new(raw, tmp_path):
    url = ingest(tables(raw, folders="label"), tmp_path / "s", Engine()).url
    save(raw / "zip/1.csv", noise(seed=9)[:, ::-1], names="zyx")
    store = ingest(tables(raw, folders="label"), url, Engine(), append=True)
    assert_holds(SequenceStore.open(url), [*SEQUENCES, noise(seed=9)])
    assert column(store, "label")[-2:] == ["walk", "zip"]
    save(raw / "zip/1.csv", noise(seed=10))
    with pytest.raises(InputError, match="other sequences with the ids zip/1"):
        ingest(tables(raw), url, Engine(), append=True)
    assert len(ingest(tables(raw / "zip", prefix="day2/"), url, Engine(), append=True)) == 8


@pytest.mark.parametrize("cutting", [{}, {"windows": {"length": 4}}])
def test_what_an_append_reads_again_is_not_counted_again(tmp_path, cutting):
    def appended(source):
        data = tables(tmp_path / source, skip_bad=True, where={"label": "a"}, **cutting)
        return ingest(data, tmp_path / "s", Engine(), append=True).counts

    def write(name, holes, label="a"):
        values = noise()
        values[1 : 1 + holes, 0] = np.nan
        save(tmp_path / name, values, label=[label] * len(values))

    write("raw/1.csv", holes=1)
    write("raw/2.csv", holes=2, label="b")
    (tmp_path / "raw/bad.csv").write_text("")
    first = appended("raw")
    assert (first[cleaning.INTERPOLATED], first["bad files or sequences skipped"]) == (3, 1)
    write("raw/3.csv", holes=4)
    assert appended("raw") == appended("raw") == {**first, cleaning.INTERPOLATED: 7}
    write("more/4.csv", holes=8)
    assert appended("more") == {**first, cleaning.INTERPOLATED: 15}


def test_skipping_is_not_offered_when_nothing_would_be_left(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("")
    with pytest.raises(InputError, match="2 bad files or sequences:"):
        opened(tmp_path, skip_bad=True)


def test_rows_left_out_at_ingest_are_not_on_disk(raw, tmp_path):
    import zarr

    store = ingest(tables(raw, folders="label", where={"label": "run"}), tmp_path / "s", Engine())
    assert_holds(store, SEQUENCES[:3])
    assert sum(zarr.open_array(part).size for part in tmp_path.glob("s/parts/*")) == 3 * 36


KILLED = """
import os, sys, numpy, dasksice
def sequences():
    yield from [numpy.ones((200_000, 3))] * 3
    os.kill(os.getpid(), 9)
dasksice.write_store(sys.argv[1], sequences(), append=True)
"""


def test_a_killed_write_leaves_the_store_as_it_was(raw, tmp_path):
    url = ingest(tables(raw), tmp_path / "s", Engine()).url
    assert subprocess.run([sys.executable, "-c", KILLED, url], check=False).returncode == -9
    assert len(list(tmp_path.glob("s/parts/*"))) > 1
    assert_holds(SequenceStore.open(url), SEQUENCES)


def test_the_cache_is_reused_until_a_file_or_an_option_changes(raw):
    cache = scratch()

    def parts(**settings):
        data = tables(raw, folders="label", **settings)
        return set(open_data(data, cache, Engine()).entries["part"])

    first = parts()
    assert parts() == parts(relabel={"run": "jog"}) == first
    assert parts(channels=["x"]) != first
    save(raw / "run/s2.csv", -SEQUENCES[1])
    assert parts() != first


def test_runs_may_share_a_cache(raw, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        stores = pool.map(lambda _: open_data(tables(raw), str(tmp_path / "c"), Engine()), range(3))
    for store in stores:
        assert_holds(store, SEQUENCES)


def test_a_run_that_loses_a_close_race_to_the_cache_reads_the_winners_store(raw, monkeypatch):
    cache, write, both_checked = scratch(), files.write_group, Barrier(2, timeout=240)

    def write_together(*given):
        both_checked.wait()
        write(*given)
        both_checked.wait()

    monkeypatch.setattr(files, "write_group", write_together)
    with ThreadPoolExecutor(2) as pool:
        stores = pool.map(lambda _: open_data(tables(raw), cache, Engine()), range(2))
    for store in stores:
        assert_holds(store, SEQUENCES)


def test_sources_and_tables_may_be_urls(raw):
    url = scratch()
    fsspec.filesystem("memory").put(f"{raw}/", f"{url}/raw", recursive=True)
    pd.DataFrame({"id": IDS, "label": range(6)}).to_csv(f"{url}/raw/labels.csv", index=False)
    store = opened(f"{url}/raw", join=f"{url}/raw/labels.csv")
    assert (column(store, "id"), column(store, "label")) == (IDS, list(range(6)))
    assert_holds(store, SEQUENCES)


def test_abide_joins_its_phenotype_file(data):
    join = {"file": data / "abide/Phenotypic_V1_0b_preprocessed1.csv", "on": "FILE_ID"}
    store = opened(data / "abide/samples", join=join, label="DX_GROUP")
    truth = pd.read_csv(join["file"]).set_index("FILE_ID")["DX_GROUP"]
    names = [name.removesuffix("_rois_ho") for name in store.table["id"]]
    assert column(store, "DX_GROUP") == [truth[name] for name in names]
    assert_holds(store, [np.loadtxt(data / f"abide/samples/{name}_rois_ho.1D") for name in names])


def test_cni_has_a_row_for_each_region_and_a_table_for_each_subject(data):
    folder = data / "cni-samples"
    store = opened(folder, files="*_aal.csv", rows="channels", join=f"{folder}/*/phenotypic.csv")
    assert column(store, "Subj") == ["sub-044", "sub-046", "sub-052", "sub-055"]
    paths = sorted(folder.glob("*/*_aal.csv"))
    assert_holds(store, [np.loadtxt(path, delimiter=",").T for path in paths])
