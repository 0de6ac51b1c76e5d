"""The figures of docs/devices.md: packing by NVML alone, a second GPU, and what watching and finding devices cost.

The GPUs are stand-ins, and the tests wait instead of computing, so the times show the quality of a schedule.
"""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from common import BUILD, TESTBERTH, WORKLOAD, isolated, print_header, print_row, timed
from packing import GPU_MIB, JOBS, Model, mixed_suite
from stand_in import CONTEXT_COST_MIB, MIB, Gpu, declare_test, lavapipe, pocl

CUDA_WORKLOAD = str(BUILD / "stand_in/cuda_workload")
VIEWS = {
    "own": "our own ids",
    "container": "our container's",
    "host": "the host's ids",
    "sandbox": "one sandbox",
    "none": "nothing",
}


@dataclass
class Outcome:
    seconds: float
    failed: int
    refused: int
    peaks: dict[str, int | None]
    most_at_once: int


class Machine:
    """Stand-in GPUs with a build folder and a history. With NVML they have no Vulkan driver, as in a container."""

    def __init__(self, folder: Path, nvml: str, gpus: int) -> None:
        self.folder = folder
        self.gpu = Gpu(BUILD, folder / "gpu", GPU_MIB, others=(GPU_MIB,) * (gpus - 1), nvml=nvml, vulkan=not nvml)
        self.environment = isolated(folder) | self.gpu.environment() | {"OCL_ICD_VENDORS": str(folder / "none")}

    def write(self, commands: dict[str, list[str]]) -> None:
        tests = "".join(declare_test(name, command, {}) for name, command in commands.items())
        (self.folder / "CTestTestfile.cmake").write_text(tests)

    def write_suite(self, suite: list[Model]) -> None:
        program = CUDA_WORKLOAD if self.gpu.nvml else str(WORKLOAD)
        self.write({model.name: [program, *model.command()[1:]] for model in suite})

    def run(self, jobs: int) -> Outcome:
        refused_before = self.gpu.refusals()
        seconds, _ = timed([TESTBERTH, f"-j{jobs}", "--output-json", "report.json"], self.folder, self.environment)
        tests = json.loads((self.folder / "report.json").read_text())["tests"]
        spans = [(one["start"], one["start"] + one["seconds"]) for test in tests for one in test["attempts"]]
        return Outcome(
            seconds,
            sum(test["status"] != "passed" for test in tests),
            self.gpu.refusals() - refused_before,
            {test["name"]: test["gpu_bytes"] for test in tests},
            max(sum(start <= moment < end for start, end in spans) for moment, _ in spans),
        )


@contextmanager
def new_machine(nvml: str = "", gpus: int = 1) -> Iterator[Machine]:
    with tempfile.TemporaryDirectory() as folder:
        yield Machine(Path(folder), nvml, gpus)


def lower_bound(suite: list[Model]) -> float:
    memory = sum((model.mib + CONTEXT_COST_MIB) * model.seconds for model in suite) / GPU_MIB
    return max(memory, sum(model.seconds for model in suite) / JOBS)


def three_runs(suite: list[Model], jobs: int, nvml: str, gpus: int = 1) -> list[Outcome]:
    with new_machine(nvml, gpus) as machine:
        machine.write_suite(suite)
        return [machine.run(jobs) for _ in range(3)]


def packing(suites: list[list[Model]]) -> bool:
    print_header("NVML lists", "Run", "Time / bound, mean", "Worst", "Failed", "Refused", "Peaks known", "Wrong")
    sound = True
    for view, title in VIEWS.items():
        results = [three_runs(suite, JOBS, view) for suite in suites]
        for number, runs in enumerate(zip(*results, strict=True), 1):
            pairs = list(zip(runs, suites, strict=True))
            ratios = [run.seconds / lower_bound(suite) for run, suite in pairs]
            peaks = [(run.peaks[one.name], (one.mib + CONTEXT_COST_MIB) * MIB) for run, suite in pairs for one in suite]
            wrong = sum(found not in (None, true) for found, true in peaks)
            failed, refused = sum(run.failed for run in runs), sum(run.refused for run in runs)
            known = f"{sum(found is not None for found, _ in peaks)} of {len(peaks)}"
            print_row(
                title, number, f"{statistics.mean(ratios):.2f}", f"{max(ratios):.2f}", failed, refused, known, wrong
            )
            sound &= not (failed or wrong or (number == 3 and refused))
    return sound


def second_gpu(suites: list[list[Model]]) -> bool:
    """With twice the jobs, so that memory and not the job slots is what two GPUs run out of."""
    print_header(f"Third run at -j{2 * JOBS}", "One GPU, s", "Two GPUs, s", "Ratio, mean", "Worst")
    sound = True
    for title, nvml in {"Vulkan": "", "CUDA stand-in": "own"}.items():
        one, two = ([three_runs(suite, 2 * JOBS, nvml, gpus)[-1] for suite in suites] for gpus in (1, 2))
        ratios = [pair.seconds / single.seconds for single, pair in zip(one, two, strict=True)]
        means = (statistics.mean(run.seconds for run in runs) for runs in (one, two))
        print_row(title, *(f"{figure:.2f}" for figure in (*means, statistics.mean(ratios), max(ratios))))
        sound &= not any(run.failed or run.refused for run in one + two)
    return sound


def preallocators() -> bool:
    print_header("NVML lists", "Most of six at once, first run", "Second run")
    sound = True
    for view, title in VIEWS.items():
        with new_machine(view) as machine:
            command = [CUDA_WORKLOAD, "grab:TF_FORCE_GPU_ALLOW_GROWTH=true", "take:200", "sleep:1"]
            machine.write({f"grab_{number}": command for number in range(6)})
            runs = [machine.run(JOBS) for _ in range(2)]
        print_row(title, *(run.most_at_once for run in runs))
        sound &= not any(run.failed or run.refused for run in runs)
    return sound


def cpu_seconds(runner: int) -> tuple[float, float]:
    """Of the runner, and of the helpers that ask the drivers."""

    def of(pid: int | str) -> float:
        return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9

    children = Path(f"/proc/{runner}/task/{runner}/children").read_text().split()
    return of(runner), sum(of(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text() == "berth-survey\n")


def sampling() -> bool:
    tests, seconds = 32, 10
    print_header(f"{tests} tests running, % of one core", "Runner", "Asking the driver", "Together")
    sound = True
    for title, nvml in {"Vulkan": "", "CUDA stand-in": "own"}.items():
        with new_machine(nvml) as machine:
            program = CUDA_WORKLOAD if nvml else str(WORKLOAD)
            machine.write(
                {f"t{i}": [program, "take:50", f"mark:{i}.ready", f"sleep:{seconds + 5}"] for i in range(tests)}
            )
            command: list[str | Path] = [TESTBERTH, f"-j{tests}"]
            with subprocess.Popen(
                command, cwd=machine.folder, env=machine.environment, stdout=subprocess.DEVNULL
            ) as run:
                while len(list(machine.folder.glob("*.ready"))) < tests and run.poll() is None:
                    time.sleep(0.05)
                before = cpu_seconds(run.pid)
                time.sleep(seconds)
                shares = [100 * (now - then) / seconds for now, then in zip(cpu_seconds(run.pid), before, strict=True)]
        print_row(title, *(f"{share:.2f}" for share in (*shares, sum(shares))))
        sound &= run.returncode == 0
    return sound


def finding() -> None:
    """The machines take turns, so that each meets the same load."""
    rounds = 40
    with new_machine() as none, new_machine("own", 2) as nvidia, new_machine() as vulkan, new_machine() as software:
        nvidia.gpu.vulkan = True
        nvidia.environment |= nvidia.gpu.environment()
        none.gpu.vulkan = False
        none.environment |= none.gpu.environment()
        software.environment |= lavapipe() | pocl(software.folder)
        machines = {
            "No driver": none,
            "Two GPUs, with NVML and Vulkan": nvidia,
            "One GPU, with Vulkan only": vulkan,
            "lavapipe and PoCL": software,
        }
        times: dict[str, list[float]] = {title: [] for title in machines}
        for _ in range(1 + rounds):
            for title, machine in machines.items():
                machine.write({"empty": ["true"]})
                times[title].append(1000 * machine.run(1).seconds)
    print_header("A run of one empty test, ms", "First run", "Later runs, median", "Added by the devices")
    medians = {title: statistics.median(runs[1:]) for title, runs in times.items()}
    for title, median in medians.items():
        print_row(title, f"{times[title][0]:.0f}", f"{median:.0f}", f"{median - medians['No driver']:.0f}")


def main(seeds: int) -> bool:
    """Prints the tables. False if a test failed, a peak was wrong, or a run that had learned was refused memory."""
    suites = [mixed_suite(seed) for seed in range(1, seeds + 1)]
    sound = [packing(suites), second_gpu(suites), preallocators(), sampling()]
    finding()
    return all(sound)
