"""The manual names every key, kind, format, command and public name, and its links hold."""

import inspect
import re
from typing import get_args

import pytest
from manual import PAGES, ROOT

import dasksice
from dasksice.cli import app
from dasksice.descriptors import DESCRIPTORS
from dasksice.options import Options
from dasksice.readers import FORMATS, reader_class
from dasksice.settings.job import Job


def code_words(pages):
    text = "".join(page.read_text() for page in pages)
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`+([^`]+)`+", text))))


def keys(annotation):
    """The keys of a table of settings, and of the tables within it."""
    if isinstance(annotation, type) and issubclass(annotation, Options):
        for key, field in annotation.model_fields.items():
            yield key
            yield from keys(field.annotation)
    for inner in get_args(annotation):
        yield from keys(inner)


def test_every_key_of_a_job_is_named():
    tables = [Job, *DESCRIPTORS.values(), *map(reader_class, FORMATS)]
    wanted = {key for table in tables for key in keys(table)} | {*DESCRIPTORS, *FORMATS}
    # A format's options are written beside the keys of [data], and only gathered under this name.
    assert wanted - code_words(PAGES) <= {"options"}


def test_every_public_name_and_setting_is_on_the_python_page():
    names = {name for name in dasksice.__all__ if not name.endswith(("Transformer", "__"))}
    settings = inspect.signature(dasksice.SequenceClassifier).parameters
    assert {*names, *settings} <= code_words([ROOT / "docs/python.md"])


def test_the_jobs_page_lists_exactly_the_commands():
    listed = re.findall(r"^\| `dasksice (\w+)", (ROOT / "docs/jobs.md").read_text(), re.MULTILINE)
    commands = [command.callback.__name__ for command in app.registered_commands]
    assert listed == [*commands, *(group.name for group in app.registered_groups)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_that_a_page_names_exist(page):
    paths = re.findall(r"[ `]((?:benchmarks|deploy|jobs|tests)/[\w./-]*\w)", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
