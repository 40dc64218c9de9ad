import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
import pandas as pd
import pytest
from ingesting import assert_holds, column, noise, scratch

from dasksice import InputError, RunError, write_store
from dasksice.store import files
from dasksice.store.sequences import SequenceStore

SEQUENCES = [noise(5 + seed, seed=seed) for seed in range(4)]


def listing(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_values_and_columns_come_back(tmp_path):
    table = {"id": ["007", "7", "a", "b"], "label": ["1", "2", None, "1"], "age": [1.5, 2, 3, 4]}
    written = write_store(tmp_path / "s", iter(SEQUENCES), table | {"n": np.arange(4)})
    store = SequenceStore.open(tmp_path / "s")
    assert_holds(store, SEQUENCES)
    assert store.table.to_dict("list") == table | {"label": ["1", "2", "", "1"], "n": [0, 1, 2, 3]}
    pd.testing.assert_frame_equal(store.table, written.table)
    np.testing.assert_array_equal(store.rows(np.array([3, 0])).read()[0], SEQUENCES[3])
    assert store.summary()["frames"] == 26


def test_rows_go_by_position_whatever_the_index():
    labels = pd.Series(list("abcd"), index=[3, 2, 1, 0])
    for table in ({"label": labels, "n": pd.Series(range(4))}, labels.to_frame("label")):
        assert column(write_store(scratch(), SEQUENCES, table), "label") == list("abcd")


def test_images_keep_their_size_and_dtype():
    images = [np.ones((4, 5, 3), np.uint8), np.ones((6, 2, 3), np.uint16), np.ones((2, 2, 3), "f4")]
    store = write_store(scratch(), images, kind="image")
    assert [(one.shape, one.dtype) for one in store.rows().read()] == [
        (one.shape, one.dtype) for one in images
    ]


@pytest.mark.parametrize(
    ("sequences", "options", "message"),
    [
        (noise(), {}, "put a single sequence in a list"),
        (["a.csv", "b.csv"], {}, "sequence 0 is text or a path"),
        ([], {}, "no sequences"),
        ([np.zeros((0, 3))], {}, r"sequence 0: .* shape \(0, 3\)"),
        ([np.full((2, 2), np.nan)], {}, "every value is missing"),
        ([noise() * 1j], {}, "not real numbers"),
        ([[[1, 2], [3]]], {}, "not an array of numbers"),
        ([noise() * 1e37], {}, "list it in `missing`"),
        ([noise(channels=4), noise(), noise()], {}, "sequence 0: 4 channels, not 3"),
        ([noise()], {"skeleton": "kinect-v1"}, "20 joints of 3"),
        ([noise()], {"channels": ["a"]}, "3 channels, but 1 channel names"),
        (SEQUENCES, {"table": {"label": [1]}}, "1 rows for 4 sequences"),
        (SEQUENCES, {"table": {"id": list("abca")}}, "ids must be filled in and differ"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_file(tmp_path, sequences, options, message):
    with pytest.raises(InputError, match=message):
        write_store(tmp_path / "s", sequences, **options)
    assert not listing(tmp_path)


def test_nothing_is_overwritten_unasked(tmp_path):
    write_store(tmp_path / "s", SEQUENCES)
    with pytest.raises(InputError, match="already holds a store"):
        write_store(tmp_path / "s", SEQUENCES[:1])
    assert_holds(write_store(tmp_path / "s", SEQUENCES[:1], overwrite=True), SEQUENCES[:1])
    assert len(list((tmp_path / "s/parts").iterdir())) == 1


@pytest.mark.parametrize("own", ["s", "s/notes.txt", "s/parts/gear.stl", "s/zarr.json"])
def test_other_files_are_never_overwritten(tmp_path, own):
    (tmp_path / own).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / own).write_text("{}")
    with pytest.raises(InputError, match="is not a sequence store"):
        write_store(tmp_path / "s", SEQUENCES, overwrite=True)
    assert listing(tmp_path) == {tmp_path / own: b"{}"}


def test_append_numbers_on_and_merges_columns():
    url = write_store(scratch(), SEQUENCES[:2], {"label": [1, 2], "site": ["01", "2"]}).url
    write_store(url, SEQUENCES[2:], {"label": [2, 3], "age": [7, 8]}, append=True)
    store = SequenceStore.open(url)
    assert_holds(store, SEQUENCES)
    assert (column(store, "id"), column(store, "label")) == (list("0123"), [1, 2, 2, 3])
    assert column(store, "site") == ["01", "2", "", ""]
    np.testing.assert_array_equal(store.table["age"], [np.nan, np.nan, 7, 8])


def test_a_sequence_that_is_appended_again_is_counted_once():
    holed = [np.array([[0, 1], [np.nan, 2], [n, 3]]) for n in (1, 2)]
    url = write_store(scratch(), holed[:1], {"id": ["a"]}).url
    store = write_store(url, holed, {"id": ["a", "b"]}, append=True)
    assert store.counts == {"missing values interpolated": 2}


@pytest.mark.parametrize("how", ["append", "overwrite"])
def test_an_interrupted_write_leaves_the_store_as_it_was(tmp_path, how):
    def interrupted():
        yield from [np.ones((200_000, 3))] * 3
        raise KeyboardInterrupt

    write_store(tmp_path / "s", SEQUENCES)
    before = listing(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        write_store(tmp_path / "s", interrupted(), **{how: True})
    assert listing(tmp_path) == before


def test_of_two_appends_at_once_neither_is_lost_unnoticed():
    url = write_store(scratch(), SEQUENCES[:1]).url

    def overtaken():
        write_store(url, SEQUENCES[1:2], append=True)
        yield SEQUENCES[2]

    with pytest.raises(RunError, match="another process changed"):
        write_store(url, overtaken(), append=True)
    assert_holds(SequenceStore.open(url), SEQUENCES[:2])


def test_of_two_appends_that_end_together_on_disk_one_is_refused(tmp_path, monkeypatch):
    url = write_store(tmp_path / "s", SEQUENCES[:1]).url
    both_begun, delays, write = Barrier(2, timeout=240), [0.6, 0.2], files.write_group

    def late(*given):
        time.sleep(delays.pop())
        write(*given)

    def in_step(sequence):
        both_begun.wait()
        yield sequence

    monkeypatch.setattr(files, "write_group", late)
    with ThreadPoolExecutor(2) as pool:
        tries = [pool.submit(write_store, url, in_step(one), append=True) for one in SEQUENCES[1:3]]
    (winner,) = (number for number, one in enumerate(tries, 1) if one.exception() is None)
    assert_holds(SequenceStore.open(url), [SEQUENCES[0], SEQUENCES[winner]])


@pytest.mark.parametrize("chunk", ["parts/*/c/0", "indexes/*/shape/c/0/0"])
@pytest.mark.parametrize("content", [None, b"garbled"])
def test_a_lost_or_garbled_chunk_is_noticed(tmp_path, chunk, content):
    write_store(tmp_path / "s", SEQUENCES)
    (path,) = (tmp_path / "s").glob(chunk)
    path.write_bytes(content) if content else path.unlink()
    with pytest.raises(InputError, match="damaged"):
        SequenceStore.open(tmp_path / "s").rows().read()


@pytest.mark.parametrize("damage", [("channel1", "channel7"), ('"index"', '"imdex"')])
def test_a_damaged_header_is_not_believed_but_may_be_overwritten(tmp_path, damage):
    header = Path(write_store(tmp_path / "s", SEQUENCES).url, "zarr.json")
    header.write_text(header.read_text().replace(*damage))
    with pytest.raises(InputError, match=r"zarr\.json is damaged"):
        SequenceStore.open(tmp_path / "s")
    assert_holds(write_store(tmp_path / "s", SEQUENCES[:1], overwrite=True), SEQUENCES[:1])


def test_an_old_part_that_a_damaged_header_misspells_is_not_swept_away(tmp_path, monkeypatch):
    part = write_store(tmp_path / "s", SEQUENCES).entries["part"][0].decode()
    header = tmp_path / "s/zarr.json"
    header.write_text(header.read_text().replace(part, part[:-1] + "x"))
    before = listing(tmp_path)
    monkeypatch.setattr("dasksice.store.drafts._ABANDONED_SECONDS", -60)
    with pytest.raises(InputError, match="damaged"):
        write_store(tmp_path / "s", SEQUENCES, append=True)
    assert listing(tmp_path) == before


def test_a_url_of_no_known_kind_is_refused_without_its_password():
    with pytest.raises(InputError, match=r"nowhere://\*\*\*@s: Protocol not known"):
        write_store("nowhere://me:hush@s", SEQUENCES)


def test_a_stream_is_never_held_whole(tmp_path):
    block = noise(2000, 64)
    tracemalloc.start()
    write_store(tmp_path / "s", (block + number for number in range(150)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150 * block.nbytes / 3
