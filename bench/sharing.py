"""Several jobs on one stand-in GPU: how soon three end, and a soak of eight under SIGKILL and SIGSTOP."""

import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from common import BUILD, TESTBERTH, WORKLOAD, isolated, print_header, print_row, processes_under
from packing import GPU_MIB, mixed_suite
from stand_in import DEVICE_COST_MIB, Gpu, declare_test

SOAK_JOBS = 8
PATIENCE = 120
OTHER_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
OWN_PID_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc"]


def write_suite(folder: Path, commands: dict[str, list[str]]) -> Path:
    folder.mkdir()
    folder.chmod(0o777)
    (folder / "CTestTestfile.cmake").write_text("".join(declare_test(*test, {}) for test in commands.items()))
    return folder


def three_jobs(root: Path, seed: int) -> bool:
    """As root, one job is another user's and one has its own PID namespace."""
    root.chmod(0o777)
    for part in ("bin", "lib", "stand_in"):  # the other user may not be able to read the build folder
        shutil.copytree(BUILD / part, root / "build" / part)
    gpu = Gpu(root / "build", root / "gpu", mib=GPU_MIB)
    gpu.file.touch()
    gpu.file.chmod(0o666)
    suites = [mixed_suite(3 * seed + job) for job in range(3)]
    bound = sum((test.mib + DEVICE_COST_MIB) * test.seconds for suite in suites for test in suite) / GPU_MIB
    start = time.monotonic()
    jobs = []
    prefixes: list[list[str]] = [[], OTHER_USER, OWN_PID_NAMESPACE] if os.geteuid() == 0 else [[], [], []]
    for number, prefix in enumerate(prefixes):
        commands = {test.name: [str(root / "build/stand_in/workload"), *test.command()[1:]] for test in suites[number]}
        folder = write_suite(root / str(number), commands)
        variables = isolated(root) | gpu.environment() | {"TESTBERTH_STATE_DIR": str(folder / "state")}
        command = [*prefix, str(root / "build/bin/testberth"), "-j8", "-Q"]
        jobs.append(subprocess.Popen(command, cwd=folder, env=variables))
    failed = sum(job.wait(PATIENCE) != 0 for job in jobs)
    print_row(seed, f"{(time.monotonic() - start) / bound:.2f}", failed, gpu.refusals())
    return failed == 0 and gpu.refusals() == 0


def soak(root: Path, blows: int) -> bool:
    rng = random.Random(1)
    gpu = Gpu(BUILD, root / "gpu", mib=GPU_MIB)
    variables = isolated(root) | gpu.environment()
    folders = []
    for job in range(SOAK_JOBS):
        steps = [[f"take:{rng.randint(100, 2500)}", "sleep:0.05"] * 2 for _ in range(6)]
        folders.append(write_suite(root / str(job), {f"t{i}": [str(WORKLOAD), *one] for i, one in enumerate(steps)}))

    def start(job: int) -> subprocess.Popen[bytes]:
        if rng.random() < 0.5:  # half of the runs have no history
            shutil.rmtree(folders[job] / "state", ignore_errors=True)
        own = variables | {"TESTBERTH_STATE_DIR": str(folders[job] / "state")}
        return subprocess.Popen([TESTBERTH, "-j2", "-Q"], cwd=folders[job], env=own, stderr=subprocess.DEVNULL)

    jobs = [start(job) for job in range(SOAK_JOBS)]
    resumptions: dict[int, float] = {}
    endings = []
    for _ in range(blows):
        time.sleep(rng.uniform(0, 0.3))
        for job, process in enumerate(jobs):
            if resumptions.get(job, 0) < time.monotonic():
                process.send_signal(signal.SIGCONT)
            if process.poll() is not None:
                endings.append(process.returncode)
                jobs[job] = start(job)
        job = rng.randrange(SOAK_JOBS)
        jobs[job].send_signal(signal.SIGKILL if rng.random() < 0.3 else signal.SIGSTOP)
        resumptions[job] = time.monotonic() + rng.choice([0.02, 0.1, 0.4, 1.5])
    for process in jobs:
        process.send_signal(signal.SIGCONT)
    endings += [process.wait(PATIENCE) for process in jobs]
    time.sleep(0.5)
    pools = json.loads(subprocess.check_output([TESTBERTH, "status", "--json"], env=variables))["pools"]
    left: int = (
        len(processes_under(root)) + sum(len(pool["leases"]) for pool in pools) + len(os.listdir(root / "ledger"))
    )
    failed = sum(code > 0 for code in endings)
    print_row(blows, endings.count(0), endings.count(-signal.SIGKILL), failed, gpu.refusals(), left)
    return not (failed or gpu.refusals() or left)


def main(seeds: int = 3, blows: int = 1000) -> bool:
    sound = True
    print_header("Three first runs, seed", "Time / bound", "Failed runs", "Refused allocations")
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            sound &= three_jobs(Path(folder), seed)
    print_header("Signals", "Runs that passed", "Killed", "Failed", "Refused allocations", "Processes and leases left")
    with tempfile.TemporaryDirectory() as folder:
        return soak(Path(folder), blows) and sound
