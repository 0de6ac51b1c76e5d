"""The figures of docs/cuda.md: packing with the CUDA probe, what it costs, and what an idle card costs CPU tests."""

import json
import statistics
from pathlib import Path

from common import BUILD, print_header, print_row
from gpus import VIEWS, Machine, lower_bound, new_machine
from packing import JOBS, Model, mixed_suite
from stand_in import MIB

DRIVER_WORKLOAD = str(BUILD / "stand_in/driver_workload")


def turn_probe(machine: Machine, state: str) -> None:
    machine.gpu.cuda = 13
    machine.environment |= machine.gpu.environment() | {"TESTBERTH_CUDA_PROBE": state}


def packing(suites: list[list[Model]]) -> bool:
    print_header("NVML lists", "First run, mean", "Worst", "Second run, mean", "Worst", "Failed", "Refused", "Wrong")
    sound = True
    for view, title in VIEWS.items():
        ratios: list[list[float]] = [[], []]
        faults = [0, 0, 0]
        for suite in suites:
            with new_machine(view) as machine:
                turn_probe(machine, "on")
                machine.write({model.name: [DRIVER_WORKLOAD, *model.command()[1:]] for model in suite})
                for of_run in ratios:
                    run = machine.run(JOBS)
                    of_run.append(run.seconds / lower_bound(suite))
                    # Each allocation is rounded up to a page of 2 MiB.
                    wrong = sum(not 0 <= (run.peaks[one.name] or 0) / MIB - one.mib <= 2 for one in suite)
                    faults = [sum(pair) for pair in zip(faults, (run.failed, run.refused, wrong), strict=True)]
        print_row(title, *(f"{ratio:.2f}" for one in ratios for ratio in (statistics.mean(one), max(one))), *faults)
        sound &= not any(faults)
    return sound


def costs() -> None:
    """Runs with and without the probe take turns."""
    figures: dict[str, dict[str, list[float]]] = {
        "One allocation and its free, ns": {},
        "A process with a context, ms": {},
    }
    for state in ("off", "on") * 9:
        with new_machine("container") as machine:
            turn_probe(machine, state)
            machine.write(
                {"time": [DRIVER_WORKLOAD, "time:5000"]} | {f"t{i}": [DRIVER_WORKLOAD, "open"] for i in range(20)}
            )
            machine.run(1)
            timing, *empty = json.loads((machine.folder / "report.json").read_text())["tests"]
            nanoseconds = float(Path(timing["attempts"][0]["log"]).read_text())
            milliseconds = 1000 * statistics.median(test["seconds"] for test in empty)
        for by_state, figure in zip(figures.values(), (nanoseconds, milliseconds), strict=True):
            by_state.setdefault(state, []).append(figure)
    print_header("Median", "Without the probe", "With it", "Added", "Ratio")
    for title, by_state in figures.items():
        without, within = (statistics.median(by_state[state]) for state in ("off", "on"))
        print_row(title, f"{without:.1f}", f"{within:.1f}", f"{within - without:.1f}", f"{within / without:.2f}")


def cpu_tests() -> None:
    def two_runs(view: str) -> list[float]:
        with new_machine(view) as machine:
            machine.gpu.vulkan = False
            machine.environment |= machine.gpu.environment()
            machine.write({f"t{i}": ["sleep", "0.5"] for i in range(64)})
            return [machine.run(JOBS).seconds for _ in range(2)]

    without = two_runs("")
    print_header("NVML lists", "First run, beside no card", "Second run")
    for view, title in VIEWS.items():
        print_row(title, *(f"{one / other:.3f}" for one, other in zip(two_runs(view), without, strict=True)))


def main(seeds: int) -> bool:
    """Prints the tables. False if a test failed, was refused memory, or had a wrong peak."""
    sound = packing([mixed_suite(seed) for seed in range(1, seeds + 1)])
    costs()
    cpu_tests()
    return sound
