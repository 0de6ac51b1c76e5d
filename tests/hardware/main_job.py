"""The main job: a CUDA suite that does not fit on the card at once, under ctest and under testberth."""

import random
import re

from station import MissingError, Station
from trials import expect

TESTS = 24
JOBS = 8
PATIENCE = 90


def mixed_suite(program: str, free_mib: int) -> list[str]:
    """Of every eight tests, one is large, two are middling and five are small. Each computes, and then waits."""
    parts = [(0.44, 0.73)] + [(0.15, 0.34)] * 2 + [(0.01, 0.1)] * 5
    rng = random.Random(1)
    return [
        f"{program} take:{int(free_mib * rng.uniform(*parts[number % 8]))} sleep:{rng.uniform(0.4, 1.0):.2f}"
        for number in rng.sample(range(TESTS), TESTS)
    ]


def suite_for(station: Station, free_mib: int) -> list[str]:
    try:
        station.bare("runtime_static open")
    except MissingError:
        return mixed_suite("driver_workload", free_mib)
    return mixed_suite("runtime_static", free_mib)


def under_ctest(station: Station, free_mib: int, jobs: int) -> str:
    commands = suite_for(station, free_mib)
    ran = station.run(f"ctest -j{jobs}", station.suite(commands), PATIENCE)
    failed = TESTS - len(re.findall(r"Test +#\d+: .* Passed", ran.output))
    found = f"{failed} of {TESTS} tests of {commands[0].split()[0]} fail, in {ran.seconds:.1f} s"
    expect((failed > 0) == (jobs > 1), found)
    return found


def under_testberth(station: Station, free_mib: int, probe: str) -> str:
    suite = station.suite(suite_for(station, free_mib))
    found = []
    for title in ("first run", "second"):
        ran, tests = station.testberth(suite, f"-j{JOBS} --cuda-probe {probe}", PATIENCE)
        void = sum(attempt["status"] == "void" for test in tests for attempt in test["attempts"])
        failed = sum(test["status"] != "passed" for test in tests)
        found.append(f"{title}: {failed} fail and {void} ran out of memory, in {ran.seconds:.1f} s")
        expect(not failed and not (void and probe == "on"), found[-1])
    return "; ".join(found)
