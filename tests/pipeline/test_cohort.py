import logging

import numpy as np
import pytest
from cohorts import cohort_of

from dasksice.errors import InputError


@pytest.mark.parametrize(
    ("column", "classes", "labels"),
    [
        (["walk", "", "007", "walk"], ["007", "walk"], [1, -1, 0, 1]),
        ([10, 2, 2, -1], [-1, 2, 10], [2, 1, 1, 0]),
        ([10, np.nan, 2, 2], [2, 10], [1, -1, 0, 0]),
        ([0.5, np.nan, 2, 2], [0.5, 2.0], [0, -1, 1, 1]),
        ([True, False, True, True], [False, True], [1, 0, 1, 1]),
    ],
)
def test_classes_are_sorted_and_keep_their_type(column, classes, labels):
    cohort = cohort_of({"label": column})
    assert repr(cohort.classes.tolist()) == repr(classes)
    assert cohort.labels.tolist() == labels


@pytest.mark.parametrize("name", ["subject", "Participant_ID", "ACTOR", "SubjectID", "SUB_ID"])
def test_a_column_of_people_is_the_group_and_the_run_says_so(name, caplog):
    columns = {"label": [0, 1, 0], "subject_age": [30, 31, 32], name: ["b", "a", "b"]}
    with caplog.at_level(logging.INFO, "dasksice"):
        cohort = cohort_of(columns)
    assert cohort.group_column == name and cohort.groups.tolist() == [1, 0, 1]
    assert name in caplog.text
    assert cohort_of(columns, group=False).groups is None


def test_an_unlabelled_row_needs_no_group():
    cohort = cohort_of({"label": ["x", "", "y"], "subject": ["a", "", "b"]})
    assert cohort.groups.tolist() == [0, 2, 1]


def test_one_person_is_no_grouping():
    assert cohort_of({"label": [0, 1], "subject": [7, 7]}).groups is None


def test_two_columns_of_people_must_agree():
    columns = {"label": [0, 1, 0], "subject": [1, 1, 2]}
    assert cohort_of(columns | {"actor": ["z", "z", "a"]}).group_column == "subject"
    with pytest.raises(InputError, match="subject, actor all seem to name people"):
        cohort_of(columns | {"actor": ["z", "a", "a"]})


@pytest.mark.parametrize(
    ("group", "message"),
    [
        ("subjct", "data.group: unknown column 'subjct'; did you mean 'subject'"),
        ("subject", "'subject' has no value for r1"),
        (None, "'subject' has no value for r1"),
        ("label", "also the label"),
        (True, "name of a column"),
    ],
)
def test_faults_are_named(group, message):
    with pytest.raises(InputError, match=message):
        cohort_of({"label": [0, 1, 0], "subject": ["a", "", "b"]}, group)
