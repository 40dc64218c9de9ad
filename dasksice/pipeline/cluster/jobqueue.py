"""[cluster] settings in dask-jobqueue's terms, on top of what a site's jobqueue.yaml gives."""

import shlex
import sys
from typing import Any, NamedTuple

import dask
import dask_jobqueue
from distributed import Status

from dasksice.pipeline.cluster.scheduler import LOOPBACK, dashboard_options
from dasksice.pipeline.cluster.tls import Keys
from dasksice.settings.cluster import Cluster


class _System(NamedTuple):
    cluster_class: str
    account_key: str
    # Passing on the environment gives workers the S3 credentials without writing them to a script.
    inherit_environment: tuple[str, ...]


_SYSTEMS = {
    "slurm": _System("SLURMCluster", "account", ("--export=ALL",)),
    "pbs": _System("PBSCluster", "account", ("-V",)),
    "moab": _System("MoabCluster", "account", ("-V",)),
    "sge": _System("SGECluster", "project", ("-V",)),
    "lsf": _System("LSFCluster", "project", ()),
    "oar": _System("OARCluster", "project", ()),
    "htcondor": _System("HTCondorCluster", "", ("getenv = true",)),
}


def start_scheduler(cluster: Cluster, keys: Keys | None) -> dask_jobqueue.JobQueueCluster:
    """A cluster that knows how to submit worker jobs, but has submitted none yet."""
    cluster_class = getattr(dask_jobqueue, _SYSTEMS[cluster.kind].cluster_class)

    class Job(cluster_class.job_cls):  # type: ignore[name-defined]
        # dask-jobqueue would add the keys' paths to the worker's command without quoting them.
        def __init__(self, *args: Any, security: Any = None, **options: Any) -> None:
            super().__init__(*args, **options)

        # A refused job would stay "created", and a cluster with one of those cannot close.
        async def start(self) -> None:
            try:
                await super().start()
            except RuntimeError:
                self.status = Status.failed
                raise

        # Nor can one with a cancelled job that still counts as running.
        async def close(self) -> None:
            await super().close()
            self.status = Status.closed

    return cluster_class(
        job_cls=Job,
        security=keys and keys.security(),
        scheduler_options=_site(cluster, "scheduler-options", {}) | dashboard_options(cluster),
        **_job_options(cluster, keys),
    )


def _job_options(cluster: Cluster, keys: Keys | None) -> dict[str, Any]:
    system = _SYSTEMS[cluster.kind]
    arguments = ["--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0", *_lifetime(cluster)]
    if keys:
        arguments += ["--tls-ca-file", keys.ca, "--tls-cert", keys.cert, "--tls-key", keys.key]
    directives = [*system.inherit_environment, *cluster.directives]
    options = {
        "job_name": "dasksice-worker",
        "processes": 1,
        "cores": cluster.threads or 1,
        "memory": f"{cluster.memory:d}B",
        "python": cluster.python or _site(cluster, "python", shlex.quote(sys.executable)),
        "interface": cluster.interface,
        "queue": cluster.queue,
        system.account_key: cluster.account,
        "walltime": cluster.walltime and _clock(cluster.walltime, cluster.kind),
        "log_directory": cluster.folder,
        "job_script_prologue": [*_site(cluster, "job-script-prologue", []), *cluster.prologue],
        "worker_extra_args": [*_site(cluster, "worker-extra-args", []), shlex.join(arguments)],
    }
    if cluster.kind == "slurm":
        # Quoted here, because dask-jobqueue's own directive breaks at a space in the path.
        directives.insert(0, f'--output="{options.pop("log_directory")}/worker-%j.log"')
    if cluster.kind == "htcondor":
        options["disk"] = _site(cluster, "disk", "1GB")
        pairs = (line.partition("=") for line in directives)
        ours = {name.strip(): value.strip() for name, _, value in pairs}
        options["job_extra_directives"] = _site(cluster, "job-extra-directives", {}) | ours
    else:
        options["job_extra_directives"] = _site(cluster, "job-extra-directives", []) + directives
    return {key: value for key, value in options.items() if value is not None}


def _site(cluster: Cluster, key: str, default: Any) -> Any:
    return dask.config.get(f"jobqueue.{cluster.kind}.{key}", None) or default


def _clock(seconds: float, kind: str) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours_and_minutes = f"{minutes // 60:02}:{minutes % 60:02}"
    return hours_and_minutes if kind == "lsf" else f"{hours_and_minutes}:{seconds:02}"


def _lifetime(cluster: Cluster) -> list[str]:
    """Workers hand over their results and retire, not all at once, before their time is up."""
    if not cluster.walltime:
        return []
    margin = min(cluster.walltime / 5, 600)
    lifetime, stagger = cluster.walltime - 1.5 * margin, margin / 2
    return ["--lifetime", f"{lifetime:.0f}s", "--lifetime-stagger", f"{stagger:.0f}s"]
