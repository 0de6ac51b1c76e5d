"""How well a memory-bound suite is packed onto one 8 GiB stand-in GPU, beside ctest.

The tests wait instead of computing, so the times show the quality of a schedule and not the speed of a GPU.
"""

import json
import random
import re
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import TESTBERTH, WORKLOAD, isolated, print_header, print_row, timed
from stand_in import DEVICE_COST_MIB, MIB, Gpu, declare_test

GPU_MIB = 8192
JOBS = 8
TESTS = 32
FLAKES = 24


@dataclass
class Model:
    name: str
    mib: int
    seconds: float
    grows: bool  # takes half at first, and the rest after 0.1 s

    def command(self) -> list[str]:
        half = self.mib // 2
        if self.grows:
            return [
                str(WORKLOAD),
                f"take:{half}",
                "sleep:0.1",
                f"take:{self.mib - half}",
                f"sleep:{self.seconds - 0.1:.2f}",
            ]
        return [str(WORKLOAD), f"take:{self.mib}", f"sleep:{self.seconds:.2f}"]


@dataclass
class Outcome:
    ratio: float  # of the wall time to the lower bound
    failed: int
    refused: int
    worst_peak_error: int = 0


def mixed_suite(seed: int) -> list[Model]:
    """Of every eight tests, one is large, two are middling and five are small."""
    sizes = [(3600, 6000)] + [(1200, 2800)] * 2 + [(100, 800)] * 5
    rng = random.Random(seed)
    suite = [
        Model(f"model_{i:02}", rng.randint(*sizes[i % 8]), rng.uniform(0.6, 1.6), rng.random() < 0.4)
        for i in range(TESTS)
    ]
    rng.shuffle(suite)
    return suite


def lower_bound(suite: list[Model]) -> float:
    """No schedule of whole-test reservations beats memory times time, nor the job slots."""
    memory = sum((model.mib + DEVICE_COST_MIB) * model.seconds for model in suite) / GPU_MIB
    return max(memory, sum(model.seconds for model in suite) / JOBS)


class Contest:
    """One suite, in a folder of its own."""

    def __init__(self, folder: Path, seed: int, budget: bool) -> None:
        self.folder = folder
        self.suite = mixed_suite(seed)
        self.gpu = Gpu(WORKLOAD.parents[1], folder / "gpu", GPU_MIB, budget)

    def run(self, command: list[str | Path], annotated: bool = False) -> Outcome:
        def properties(model: Model) -> dict[str, object]:
            exact = {"RESOURCE_GROUPS": f"mib:{model.mib + DEVICE_COST_MIB}", "COST": model.mib * model.seconds}
            return exact if annotated else {}

        tests = "".join(declare_test(model.name, model.command(), properties(model)) for model in self.suite)
        (self.folder / "CTestTestfile.cmake").write_text(tests)
        refused_before = self.gpu.refusals()
        seconds, output = timed(command, self.folder, isolated(self.folder) | self.gpu.environment())
        passed = len(re.findall(r"Test +#\d+: .* Passed", output))
        return Outcome(seconds / lower_bound(self.suite), TESTS - passed, self.gpu.refusals() - refused_before)

    def testberth(self) -> Outcome:
        outcome = self.run([TESTBERTH, f"-j{JOBS}", "--output-json", "report.json"])
        peaks = {
            test["name"]: test["gpu_bytes"] for test in json.loads((self.folder / "report.json").read_text())["tests"]
        }
        outcome.worst_peak_error = max(abs(peaks[model.name] - model.mib * MIB) for model in self.suite)
        return outcome

    def flakes(self) -> tuple[int, int]:
        """How many of 24 tests pass, though each fails when it first gets to its end, and how many were held."""
        once = '"$@" || exit; test -e "$0" || { touch "$0"; exit 1; }'
        flaky = (
            declare_test(one.name, ["sh", "-c", once, one.name, *one.command()], {}) for one in self.suite[:FLAKES]
        )
        (self.folder / "CTestTestfile.cmake").write_text("".join(flaky))
        command: list[str | Path] = [TESTBERTH, f"-j{JOBS}", "--output-json", "report.json"]
        timed(command, self.folder, isolated(self.folder) | self.gpu.environment())
        tests = json.loads((self.folder / "report.json").read_text())["tests"]
        held = sum(attempt["held_seconds"] > 0 for test in tests for attempt in test["attempts"])
        return sum(test["status"] == "passed" for test in tests), held

    def annotated_ctest(self) -> Outcome:
        spec = {"version": {"major": 1, "minor": 0}, "local": [{"mib": [{"id": "0", "slots": GPU_MIB}]}]}
        (self.folder / "spec.json").write_text(json.dumps(spec))
        return self.run(["ctest", f"-j{JOBS}", "--resource-spec-file", self.folder / "spec.json"], annotated=True)


def contest(seed: int) -> dict[str, Outcome]:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        usual, blind = Contest(Path(first), seed, budget=True), Contest(Path(second), seed, budget=False)
        return {
            "ctest -j8": usual.run(["ctest", f"-j{JOBS}"]),
            **({"ctest -j1 (first seed only)": usual.run(["ctest"])} if seed == 1 else {}),
            "ctest -j8, exact RESOURCE_GROUPS and COST": usual.annotated_ctest(),
            "testberth -j8, first run": usual.testberth(),
            "testberth -j8, second run": usual.testberth(),
            "testberth -j8, third run": usual.testberth(),
            "testberth -j8, no memory budget, first run": blind.testberth(),
            "testberth -j8, no memory budget, second run": blind.testberth(),
        }


def hidden_failures(seeds: int) -> int:
    """Prints how many flaky tests a first run turned into passes."""
    counts = []
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            counts.append(Contest(Path(folder), seed, budget=True).flakes())
    hidden = sum(passed for passed, _ in counts)
    held = sum(waited for _, waited in counts)
    print_header("Each test fails once", "Failures that ended as passes", "Attempts that were held")
    print_row("testberth -j8, first run", f"{hidden} of {FLAKES * seeds}", held)
    return hidden


def main(seeds: int) -> bool:
    """Prints the table. False if testberth failed a sound test, passed a flaky one, was refused or mismeasured."""
    results: dict[str, list[Outcome]] = {}
    for seed in range(1, seeds + 1):
        outcomes = contest(seed)
        print(f"seed {seed}:", *(f"{outcome.ratio:.2f}" for outcome in outcomes.values()), flush=True)
        for runner, outcome in outcomes.items():
            results.setdefault(runner, []).append(outcome)

    print_header("Runner", "Time / bound, mean", "Worst", "Failed tests", "Refused allocations")
    for runner, runs in results.items():
        ratios = [run.ratio for run in runs]
        failed = f"{sum(run.failed for run in runs)} of {TESTS * len(runs)}"
        print_row(
            runner, f"{statistics.mean(ratios):.2f}", f"{max(ratios):.2f}", failed, sum(run.refused for run in runs)
        )

    pairs = zip(results["testberth -j8, second run"], results["ctest -j8, exact RESOURCE_GROUPS and COST"], strict=True)
    savings = [1 - ours.ratio / theirs.ratio for ours, theirs in pairs]
    print(
        f"\nSecond run against annotated ctest: {statistics.mean(savings):.1%} less time, at least {min(savings):.1%}"
    )
    own = [run for runner, runs in results.items() if runner.startswith("testberth") for run in runs]
    print(f"Largest error in a peak: {max(run.worst_peak_error for run in own)} bytes")
    return hidden_failures(seeds) == 0 and not any(
        run.failed or run.refused or run.worst_peak_error > MIB for run in own
    )
