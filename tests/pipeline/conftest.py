import pytest

from dasksice.descriptors.sice import Sice
from jobs import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture
def extractions(monkeypatch):
    """Grows by one for every SICE hierarchy that this process computes."""
    calls, transform = [], Sice.transform
    monkeypatch.setattr(Sice, "transform", lambda *given: calls.append(1) or transform(*given))
    return calls
