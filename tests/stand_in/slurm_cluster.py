"""A real Slurm of two nodes, for tests and benchmarks.

Its daemons live in network, process and mount namespaces of their own, so they listen on a loopback that nothing else
can reach, which is why they can do without authentication. They end when the pipe from this process closes.
"""

import os
import pwd
import shutil
import subprocess
import time
from pathlib import Path

NODES = ("n1", "n2")
CPUS = 4
MEMORY_MIB = 8000
SHARDS_A_GPU = 4
SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
IS_ROOT = os.geteuid() == 0
UNSHARE = [
    "unshare",
    *([] if IS_ROOT else ["--map-current-user", "--keep-caps"]),
    *("--net", "--uts", "--mount", "--pid", "--mount-proc", "--fork", "--kill-child"),
]

# With 127.0.0.1 as the only address, the resolver finds no host at all. The machine's cgroups are covered up.
PREPARE = """set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
mount -t tmpfs -o ro none /sys/fs/cgroup
"""
SERVE = """slurmctld -c
for node; do slurmd -N "$node"; done
echo ready
read -r _
"""


def obstacle() -> str | None:
    """Why no cluster can be started here, if that is so."""
    needed = ("slurmctld", "slurmd", "sbatch", "unshare", "nsenter", "ip", "hostname")
    if missing := [name for name in needed if not shutil.which(name, path=SEARCH_PATH)]:
        return f"Slurm is not tested: {', '.join(missing)} cannot be found"
    trial = subprocess.run(
        [*UNSHARE, "sh", "-c", PREPARE], env={"PATH": SEARCH_PATH}, capture_output=True, text=True, check=False
    )
    return (
        f"Slurm is not tested: namespaces are not allowed here ({trial.stderr.strip()})" if trial.returncode else None
    )


def write_configuration(folder: Path) -> None:
    user = pwd.getpwuid(os.geteuid()).pw_name
    settings = {
        "ClusterName": "testberth",
        "SlurmctldHost": "localhost(127.0.0.1)",
        "SlurmUser": user,
        "SlurmdUser": user,
        "AuthType": "auth/none",
        "CredType": "cred/none",
        "ProctrackType": "proctrack/linuxproc",
        "MailProg": "/bin/true",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "DefMemPerCPU": MEMORY_MIB // CPUS,
        "GresTypes": "gpu,shard",
        "SlurmdParameters": "config_overrides",  # the nodes are what this file says, whatever the machine is
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1,sched_min_interval=0",
        "KillWait": 5,
        "StateSaveLocation": folder,
        "SlurmdSpoolDir": folder / "%n",
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "%n.pid",
        "SlurmctldLogFile": folder / "controller.log",
        "SlurmdLogFile": folder / "%n.log",
    }
    lines = [f"{key}={value}" for key, value in settings.items()]
    for port, node in enumerate(NODES, 7001):
        (folder / node).mkdir()
        lines.append(
            f"NodeName={node} NodeHostname=localhost NodeAddr=127.0.0.1 Port={port} CPUs={CPUS} "
            f"RealMemory={MEMORY_MIB} Gres=gpu:1,shard:{SHARDS_A_GPU}"
        )
    lines.append("PartitionName=all Nodes=ALL Default=YES")
    (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
    # Any character device passes for a GPU.
    (folder / "gres.conf").write_text(f"Name=gpu File=/dev/null\nName=shard Count={SHARDS_A_GPU}\n")
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # v2 would call systemd
    (folder / "plugstack.conf").touch()


class Cluster:
    """Started and ended by `with`. A client needs `variables`, and `enter` before its command."""

    def __init__(self, folder: Path) -> None:
        write_configuration(folder)
        self.folder = folder
        self.variables = {"SLURM_CONF": str(folder / "slurm.conf")}
        self._daemons = subprocess.Popen(
            [*UNSHARE, "bash", "-c", PREPARE + SERVE, "cluster", *NODES],
            env={"PATH": SEARCH_PATH} | self.variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        # Clients stay in our process namespace, so that a test can signal them.
        as_user = [] if IS_ROOT else ["--user", "--preserve-credentials"]
        self.enter = ["nsenter", f"--target={self._daemons.pid}", *as_user, "--net", "--uts"]

    def __enter__(self) -> "Cluster":
        deadline = time.monotonic() + 60
        is_up = self._daemons.stdout is not None and self._daemons.stdout.readline() == b"ready\n"
        while not is_up or self.ask("sinfo", "--noheader", "--Node", "--format=%t").split() != ["idle"] * len(NODES):
            if not is_up or time.monotonic() > deadline:
                self.__exit__()
                logs = "".join(log.read_text() for log in self.folder.glob("*.log"))
                raise RuntimeError(f"the cluster did not start:\n{logs}")
            time.sleep(0.1)
        return self

    def __exit__(self, *_: object) -> None:
        self._daemons.communicate()

    def ask(self, *command: str) -> str:
        environment = {"PATH": SEARCH_PATH} | self.variables
        return subprocess.run(
            [*self.enter, *command], env=environment, capture_output=True, text=True, check=False
        ).stdout

    def jobs(self) -> list[str]:
        """The ids of those that wait or run."""
        return self.ask("squeue", "--noheader", "--format=%i").split()
