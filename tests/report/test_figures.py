import base64
import io

import numpy as np
import pytest
from cohorts import cohort_of
from hypothesis import given
from hypothesis import strategies as st

from dasksice.descriptors.sice import Sice
from dasksice.features.schema import Schema
from dasksice.features.skeletons import LAYOUTS, pair_of
from dasksice.pipeline.connections import Connections
from dasksice.pipeline.evaluation import Predictions, Scored
from dasksice.pipeline.protocols import Fold
from dasksice.report.axes import Axis
from dasksice.report.confusion import confusion_view
from dasksice.report.heatmap import image_url
from dasksice.report.networks import Networks
from dasksice.report.stick_figure import Edge, StickFigure, strongest_edges
from dasksice.report.timeline import MOST_RECORDINGS, STEPS, Stretch, timeline_view


@given(st.lists(st.integers(-(10**9), 10**9).map(lambda n: n / 1000), min_size=1, max_size=4))
def test_an_axis_holds_its_values_between_a_few_ticks(values):
    axis = Axis.spanning(values)
    assert all(0 <= axis(value) <= 100 for value in values)
    assert 2 <= len(axis.ticks) <= 7


def test_an_image_library_reads_the_heat_map():
    png = base64.b64decode(image_url(np.array([[-1, 0, 1], [0, 0, 0.0]])).partition(",")[2])
    pixels = np.asarray(pytest.importorskip("PIL.Image").open(io.BytesIO(png)).convert("RGB"))
    assert pixels.shape == (2, 3, 3)
    assert (pixels[0, 0].argmax(), pixels[0, 2].argmax()) == (0, 2)
    assert pixels[1].min() > 240


def test_the_worst_confusions_come_first():
    worst = confusion_view([[5, 1, 0], [3, 9, 1], [0, 0, 0]], ["a", "b", "c"]).worst
    assert worst == [("b", "a", 3, 13), ("a", "b", 1, 6), ("b", "c", 1, 13)]


@pytest.mark.parametrize(("classes", "named"), [(60, 60), (112, 112), (1000, 39)])
def test_the_names_of_many_classes_never_overlap(classes, named):
    picture = confusion_view(np.eye(classes, dtype=int), range(classes)).picture
    assert len(picture.bands) == named
    assert 9 <= picture.font <= np.diff([band.start for band in picture.bands]).min() * picture.cell


def test_links_between_time_features_are_not_shown():
    sice = Sice(features=("values", "time"), time_pivots=2)
    schema = Schema(kind="series", channels=("a", "b"))
    means = np.zeros((2, 4, 4))
    means[0, 0, 2], means[0, 2, 3] = 0.1, 0.9
    means += means.transpose(0, 2, 1)
    found = Connections(sice, np.array(["p", "q"]), np.array([5, 5]), means, np.ones_like(means))
    networks = Networks(found, schema, None, 1.0)
    assert networks.strongest == 0.1
    assert [link.first for link in networks.links] == ["a"]


def test_each_pair_of_joints_gets_its_strongest_link_once():
    correlations = np.zeros((5, 5))
    correlations[[0, 1, 0, 2, 3], [2, 2, 1, 3, 4]] = 0.1, -0.4, 0.9, 0.2, 0.9
    edges = strongest_edges(correlations + correlations.T, np.array([0, 0, 1, 2, -1]))
    assert edges == [Edge(1, 2, 0.5), Edge(0, 1, -1)]


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_stands_upright(name):
    skeleton = LAYOUTS[name]
    heights = StickFigure.of(skeleton, []).points[:, 1]
    head = next(n for n, joint in enumerate(skeleton.joints) if joint in ("head", "nose"))
    assert heights[head] < 0.2 * heights.max()


def test_two_people_stand_side_by_side():
    across = StickFigure.of(pair_of(LAYOUTS["kinect-v2"]), []).points[:, 0]
    assert across[:25].max() < across[25:].min()


def timeline(recordings, starts, labels, predicted):
    table = {"recording": recordings, "start": starts, "end": np.add(starts, 2), "label": labels}
    fold = Fold("test", np.zeros(0, int), np.arange(len(starts)))
    return timeline_view(Predictions(cohort_of(table), [Scored(fold, np.eye(2)[predicted], {})]))


def test_a_timeline_shows_the_nearest_window_and_leaves_gaps():
    (recording,) = timeline("r", [8, 0, 1], ["", "a", "b"], [1, 0, 0]).recordings
    unit = STEPS // 20
    assert recording.truth == [
        Stretch(0, 3 * unit, 0),
        Stretch(3 * unit, 3 * unit, 1),
        Stretch(16 * unit, 4 * unit, -1),
    ]
    assert recording.predicted == [Stretch(0, 6 * unit, 0), Stretch(16 * unit, 4 * unit, 1)]
    assert recording.accuracy == 0.5


def test_a_timeline_of_many_windows_is_bounded():
    numbers = np.arange(50_000)
    found = timeline(numbers % 50, numbers // 50, numbers // 50 % 2, numbers // 150 % 2)
    assert (len(found.recordings), found.total) == (MOST_RECORDINGS, 50)
    assert max(len(recording.truth) for recording in found.recordings) <= STEPS
