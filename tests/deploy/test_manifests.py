"""Files that need a container engine or Kubernetes to run, checked against their schemas."""

import copy
import json
import re
import sys
from pathlib import Path

import pytest
import yaml
from services import DEPLOY, output_of

ROOT = DEPLOY.parent


def test_shell_scripts():
    scripts = [DEPLOY / "make-keys", *DEPLOY.glob("offline/*"), *DEPLOY.glob("slurm/*.sbatch")]
    output_of("shellcheck", *scripts, *ROOT.glob(".ci/*"))


def test_dockerfile():
    output_of("hadolint", DEPLOY / "Dockerfile")


def test_compose_file():
    resolved = output_of("docker-compose", "-f", DEPLOY / "compose.yaml", "config", "--format=json")
    services = json.loads(resolved)["services"].values()
    published = {port["host_ip"] for service in services for port in service.get("ports", ())}
    assert published == {"127.0.0.1"}


def test_apptainer_definition():
    _, *parts = re.split(r"^%(\w+)$", (DEPLOY / "apptainer.def").read_text(), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert all((ROOT / source).exists() for source in sections["files"].split()[::2])
    for name in ("post", "environment", "runscript", "test"):
        output_of("shellcheck", "--shell=sh", "-", input=sections[name])


def closed(schema):
    """Kubernetes drops unknown keys in silence, so here they are errors."""
    if isinstance(schema, dict):
        schema = {key: closed(value) for key, value in schema.items()}
        if schema.get("type") == "object" and "properties" in schema:
            schema.setdefault("additionalProperties", False)
        if schema.get("format") == "int-or-string":
            schema["type"] = ["integer", "string"]
    return schema


def test_daskjob():
    jsonschema = pytest.importorskip("jsonschema")
    found = list(Path(sys.prefix, "share/dask-kubernetes").rglob("crds/daskjob.yaml"))
    if not found:
        pytest.skip(".ci/services installs the Dask operator's schema")
    (version,) = yaml.load(found[0].read_text(), yaml.CSafeLoader)["spec"]["versions"]
    schema = closed(version["schema"]["openAPIV3Schema"]["properties"]["spec"])
    job = yaml.safe_load((DEPLOY / "daskjob.yaml").read_text())
    assert job["apiVersion"] == f"kubernetes.dask.org/{version['name']}"
    validator = jsonschema.Draft4Validator(schema)
    validator.validate(job["spec"])

    misspelt = copy.deepcopy(job["spec"])
    misspelt["job"]["spec"]["containers"][0]["volumeMount"] = []
    assert not validator.is_valid(misspelt)
