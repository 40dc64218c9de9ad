"""Real services for tests, each started on loopback and stopped afterwards."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

LOOPBACK = "127.0.0.1"
DEPLOY = Path(__file__).parents[2] / "deploy"
SECRET = "planted-secret-5f1c9e"
SILENT = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def program(name):
    """The path of a program, or a skipped test."""
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=search) or pytest.skip(f"{name} is not installed")


def outcome_of(name, *arguments, **options):
    command = [program(name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def output_of(name, *arguments, **options):
    done = outcome_of(name, *arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def until(condition, seconds=240):
    """Wait for `condition()` to be true, and return what it gave."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {condition}"
        time.sleep(0.1)
    return result


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def listeners(pid):
    """The addresses at which a process and its descendants listen."""
    found = set()
    with suppress(psutil.NoSuchProcess):
        for process in family(pid):
            connections = process.net_connections()
            found |= {one.laddr for one in connections if one.status == psutil.CONN_LISTEN}
    return found


@contextmanager
def running(name, *arguments, **options):
    """A program in the background; it and all that it started are killed at the end."""
    with subprocess.Popen([program(name), *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            for member in family(process.pid) if process.poll() is None else ():
                with suppress(psutil.NoSuchProcess):
                    member.kill()


def dask_arguments(port=0):
    """What keeps `dask scheduler` or `dask worker` on loopback."""
    listen = ["--port", port] if port else []
    return ["--host", LOOPBACK, *listen, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]


@contextmanager
def s3_server():
    """moto's S3 with an empty bucket called `bucket`; yields the environment that reaches it."""
    s3fs = pytest.importorskip("s3fs")
    port = free_port()
    endpoint = f"http://{LOOPBACK}:{port}"
    environment = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with running("moto_server", "-H", LOOPBACK, "-p", port, env=os.environ | environment, **SILENT):
        until(lambda: is_open(port))
        with pytest.MonkeyPatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            bucket = s3fs.S3FileSystem(endpoint_url=endpoint)
            bucket.mkdir("bucket")
            yield bucket


@contextmanager
def slurm_cluster():
    """A private one-node SLURM, which `sbatch` and the rest find through SLURM_CONF."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="slurm-")))
        output_of("mungekey", "--create", f"--keyfile={folder}/munge.key")
        munge_files = {
            "socket": "socket",
            "key-file": "key",
            "pid-file": "pid",
            "seed-file": "seed",
        }
        options = [f"--{option}={folder}/munge.{end}" for option, end in munge_files.items()]
        stack.enter_context(running("munged", "-F", "--force", *options, **SILENT))
        until((folder / "munge.socket").exists)

        (folder / "slurm.conf").write_text(_slurm_conf(folder))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        daemons = [
            stack.enter_context(running(*command, **SILENT))
            for command in (("slurmctld", "-D"), ("slurmd", "-D", "-N", "node"))
        ]
        until(lambda: output_of("sinfo", "--noheader", "--format=%t").strip() == "idle")
        assert {address.ip for daemon in daemons for address in listeners(daemon.pid)} == {LOOPBACK}
        try:
            yield
        finally:
            output_of("scancel", "--partition=batch")
            until(lambda: not queued_jobs())


def queued_jobs(*filters):
    return output_of("squeue", "--noheader", "--format=%i", *filters).split()


def _slurm_conf(folder):
    return f"""
        ClusterName=test
        SlurmctldHost={socket.gethostname().partition(".")[0]}({LOOPBACK})
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        SlurmUser={getpass.getuser()}
        SlurmdUser={getpass.getuser()}
        AuthInfo=socket={folder}/munge.socket
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={folder}/spool
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd.pid
        SlurmctldLogFile={folder}/slurmctld.log
        SlurmdLogFile={folder}/slurmd.log
        MailProg=/bin/true
        ProctrackType=proctrack/linuxproc
        TaskPlugin=task/none
        SelectType=select/cons_tres
        SchedulerParameters=sched_interval=1,batch_sched_delay=0
        SlurmdParameters=config_overrides
        NodeName=node NodeAddr={LOOPBACK} CPUs=8 RealMemory=64000
        PartitionName=batch Nodes=node Default=YES State=UP
    """
