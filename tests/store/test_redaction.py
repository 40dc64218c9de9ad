import pytest

from dasksice.pipeline.progress import Progress
from dasksice.store.redaction import redact


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("s3://id:hunter2@bucket/a.zarr", "s3://***@bucket/a.zarr"),
        ("s3://id:hun/ter@2@bucket/a.zarr", "s3://***@bucket/a.zarr"),
        ("https://hunter2@host/a and on", "https://***@host/a and on"),
        ("no 'https://host/a?X-Amz-Signature=hunter2&b=1'.", "no 'https://host/a?***'."),
        ("export AWS_SECRET_ACCESS_KEY=hunter2; ls", "export AWS_SECRET_ACCESS_KEY=***; ls"),
        ("export A=1 HF_TOKEN='hunter 2' B=2", "export A=1 HF_TOKEN=*** B=2"),
        ("export PASSWORD=hunter\\ 2", "export PASSWORD=***"),
        ("--export=ALL,DB_PASSWORD=hunter2", "--export=ALL,DB_PASSWORD=***"),
        ("setenv API_KEY hunter2", "setenv API_KEY ***"),
        ("login --password hunter2 --user me", "login --password *** --user me"),
        (
            "aws configure set aws_secret_access_key hunter2",
            "aws configure set aws_secret_access_key ***",
        ),
        ("curl -H 'Authorization: Bearer hunter2'", "curl -H 'Authorization: Bearer ***'"),
        ("options {'secret': 'hunter2'}", "options {'secret': ***"),
    ],
)
def test_credentials_are_masked(text, expected):
    assert redact(text) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "s3://bucket/me@example.org/a.zarr",
        "http://127.0.0.1:9000/me@example.org",
        "tls://127.0.0.1:8786",
        "unknown key 'level'; did you mean 'levels'?",
        "export OMP_NUM_THREADS=1 MONKEY=2",
        "--mail-user=me@example.org",
        "/data/secret handshakes/*.csv",
    ],
)
def test_other_text_is_kept(text):
    assert redact(text) == text


def test_nested_settings():
    settings = {
        "options": {"key": "id", "secret": "hunter2", "token": None, "anon": False},
        "cluster": {"prologue": ("export TOKEN=hunter2",), "tls_key": "key.pem", "workers": 2},
    }
    assert redact(settings) == {
        "options": {"key": "***", "secret": "***", "token": None, "anon": False},
        "cluster": {"prologue": ["export TOKEN=***"], "tls_key": "key.pem", "workers": 2},
    }


def test_log_lines(caplog):
    Progress().warn("s3://id:hunter2@bucket/cache is damaged")
    assert caplog.messages == ["s3://***@bucket/cache is damaged"]
