"""The ways of checking. Each returns what it found, or raises."""

import re
import statistics
import subprocess
import time

from stand_in import MIB
from station import MissingError, Station, Test, WrongError


def expect(is_so: object, otherwise: str) -> None:
    if not is_so:
        raise WrongError(otherwise)


def passed(test: Test) -> Test:
    statuses = [attempt["status"] for attempt in test["attempts"]]
    expect(statuses == ["passed"], f"its attempts were {statuses}: {test['output'][-200:].strip()}")
    return test


def figures(test: Test) -> str:
    names = {"gpu_bytes": "counted", "gpu_managed_bytes": "managed", "gpu_overhead_bytes": "the driver's share"}
    return (
        ", ".join(f"{name} {test[key] / MIB:.0f} MiB" for key, name in names.items() if test.get(key))
        or "nothing counted"
    )


def same(station: Station, command: str, mib: int | None = None, by: str = "cuda") -> str:
    """The probe counts it, and it gives the same answer. Its peak is `mib`, or near the one that it prints."""
    bare = station.bare(command)
    test = passed(station.probed(command)[0])
    answers = [re.findall(r"^answer .*", output, re.MULTILINE) for output in (bare.output, test["output"])]
    expect(answers[0] == answers[1], f"bare it gave {answers[0]}, and probed {answers[1]}")
    expect(test["gpu_measured_by"] == by, f"it was measured by {test['gpu_measured_by']}")
    expect(mib is None or test["gpu_bytes"] == mib * MIB, f"it took {mib} MiB, but: {figures(test)}")
    for own in re.findall(r"^peak (\d+)", test["output"], re.MULTILINE):
        expect(abs(test["gpu_bytes"] / MIB - int(own)) <= 16, f"by its own count it took {own} MiB: {figures(test)}")
    return figures(test)


def other_api(station: Station, program: str, by: str) -> str:
    """Containers for CUDA often have no driver or no loader for it."""
    if (tried := station.run(f"{program} take:1")).code != 0:
        raise MissingError(tried.last_line)
    return same(station, f"{program} take:64 sleep:0.3", 64, by)


def looks_up(station: Station, wrapper: str) -> str:
    ran = station.run(f"{wrapper} questions.py look-ups")
    found = re.search(r"^cuInit gives (\d+); [1-9]\d* names, of which (\d+) .*", ran.output, re.MULTILINE)
    if not found or found[1] != "0":
        raise MissingError(f"the driver does not start: {found[0] if found else ran.last_line}")
    expect(found[2] == "0", found[0])
    return found[0]


def says(station: Station, command: str, pattern: str) -> str:
    """A tool prints this, with the probe as without."""
    if not re.search(pattern, station.bare(command, succeeds=False).output):
        raise MissingError("it does not work here without testberth either")
    found = re.search(pattern, station.probed(command)[0]["output"])
    expect(found, f"only without the probe does it print '{pattern}'")
    return f"it prints '{pattern}'"


def recorded(station: Station, command: str) -> str:
    return station.bare(command).last_line


def granular(station: Station, steps: str) -> str:
    """What the probe counts is what the driver's free memory loses."""
    command = f"driver_workload show {steps} show"
    free = [int(mib) for mib in re.findall(r"free (\d+)", station.bare(command).output)]
    counted = passed(station.probed(command)[0])["gpu_bytes"] // MIB
    found = f"the driver lost {[free[0] - later for later in free[1:]]} MiB, and the probe counted {counted}"
    expect(abs(free[0] - min(free) - counted) <= 2, found)
    return found


def held(station: Station, first_mib: int, second: str, needs: str) -> str:
    """`second` makes the file "ready", and asks for memory once "full" is there. It waits, and both pass."""
    station.bare(needs)
    tests = station.probed(f"driver_workload await:ready take:{first_mib} mark:full sleep:2", second, flags="-j2")
    seconds = [passed(test) for test in tests][1]["attempts"][0]["held_seconds"]
    expect(seconds > 0, "it was not held")
    return f"held for {seconds:.1f} s"


def limited(station: Station, command: str, mib: int, pattern: str) -> str:
    station.bare(command)
    test = passed(station.probed(command, flags=f"--gpu-limit {mib}MiB --enforce-gpu-limit")[0])
    expect(re.search(pattern, test["output"]), f"it printed {test['output'][-200:]!r}, without '{pattern}'")
    return str(test["output"]).splitlines()[-1]


def faults(station: Station, command: str, code: int) -> str:
    station.bare(command, succeeds=False)
    evidence = station.probed(f"sh -c '{command} >/dev/null 2>&1'")[0]["attempts"][0]["evidence"]
    expect(f"({code})" in str(evidence), f"the evidence is: {evidence}")
    return str(evidence)


def waits(station: Station, program: str) -> str:
    station.bare(f"{program} spin:0.1")
    activity = station.probed(f"{program} spin:8", TIMEOUT=3)[0]["attempts"][0]["activity"]
    expect(activity == "waiting-on-gpu", f"at its timeout it was {activity}")
    return "at its timeout it was waiting on the GPU"


def costs(station: Station) -> str:
    """Sampling asks under the driver's locks, so it may slow an allocation too."""
    found = [f"bare, an allocation and its free take {station.bare('driver_workload time:500').last_line} ns"]
    for title, probe in {"sampled": "off", "probed": "on"}.items():
        suite = station.suite(["driver_workload time:500"] + ["driver_workload open"] * 5)
        timing, *empty = map(passed, station.testberth(suite, f"--cuda-probe {probe}")[1])
        milliseconds = 1000 * statistics.median(test["seconds"] for test in empty)
        found.append(f"{title}, {int(timing['output'])} ns, and a process {milliseconds:.0f} ms")
    return "; ".join(found)


def under_mps(station: Station) -> str:
    """With a daemon of its own."""
    folder = str(station.new_folder())
    station.environment |= {"CUDA_MPS_PIPE_DIRECTORY": folder, "CUDA_MPS_LOG_DIRECTORY": folder}
    station.bare("nvidia-cuda-mps-control -d")
    try:
        time.sleep(1)
        return same(station, "driver_workload take:64 sleep:0.5", 64)
    finally:
        subprocess.run("nvidia-cuda-mps-control", input=b"quit\n", env=station.environment, timeout=10, check=False)
