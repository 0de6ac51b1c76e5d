"""How fast `testberth explain` reads a log, and in how much memory, beside `grep -c` on the same file."""

import json
import random
import statistics
import subprocess
import tempfile
from pathlib import Path

from common import TESTBERTH, isolated, print_header, print_row, timed

ROUNDS = 5
STAMP = "2025-01-02T03:04:05.1234567Z "
FAILURE = "vkAllocateMemory failed with VK_ERROR_OUT_OF_DEVICE_MEMORY"
CHATTER = [
    "[{n}/9000] Building CUDA object src/CMakeFiles/kernels.dir/reduce_{n}.cu.o",
    "I0102 03:04:05.{n} allocator.cc:88] allocated {n} bytes of device memory on GPU 0, 7012 MiB free",
    "iteration {n}: loss = 0.{n}, max error = 1.2e-07, cudaMemcpy took {n} us",
    "/home/ci/project/src/tensor.cpp:{n}: warning: unused variable 'device_count' [-Wunused-variable]",
    "\x1b[33mVulkan device 0: 16 queues, heap 1 of {n} MiB\x1b[0m",
    "checking {n} elements against the reference",
]


def verbose_ctest_log() -> str:
    """About a megabyte of `ctest -V` on GoogleTest programs, as a CI system keeps it. One test in 50 fails."""
    draw = random.Random(1)
    lines = []
    for test in range(1, 101):
        fails = test % 50 == 0
        lines += [f"      Start {test}: suite_{test}", f"{test}: Test timeout computed to be: 1500"]
        for case in range(20):
            name = f"Memory{test}.{draw.choice(['Copies', 'ReportsOutOfMemory', 'SurvivesDeviceLost'])}/{case}"
            lines.append(f"{test}: \x1b[0;32m[ RUN      ] \x1b[m{name}")
            lines += [f"{test}: " + draw.choice(CHATTER).format(n=draw.randrange(9000)) for _ in range(3)]
            lines.append(f"{test}: \x1b[0;32m[       OK ] \x1b[m{name} (3 ms)")
        lines += [f"{test}: {FAILURE}"] if fails else []
        lines.append(f"{test}/100 Test #{test}: suite_{test} ......{'***Failed' if fails else '   Passed'}    0.06 sec")
    return "".join(f"{STAMP}{line}\r\n" for line in lines)


def peak_mib(block: bytes, repeats: int) -> float:
    """From /proc just before the input ends. wait4 would give the size of this process, which it was forked from."""
    with subprocess.Popen([TESTBERTH, "explain"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin
        for _ in range(repeats):
            process.stdin.write(block)
        status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure(title: str, block: bytes, megabytes: int, tests: list[str | None], folder: Path) -> bool:
    repeats = megabytes * 10**6 // len(block)
    with (folder / "log").open("wb") as log:
        log.writelines([block] * repeats)
    environment = isolated(folder) | {"LC_ALL": "C"}
    ours, greps = [], []
    for _ in range(ROUNDS):
        ours.append(timed([TESTBERTH, "explain", "--json", "log"], folder, environment))
        greps.append(timed(["grep", "-ac", "out of memory", "log"], folder, environment)[0])
    seconds = statistics.median(run[0] for run in ours)
    speed = repeats * len(block) / 1e6 / seconds
    memory = (f"{peak_mib(block, count):.1f}" for count in (repeats // 10, repeats))
    print_row(title, megabytes, f"{speed:.0f}", f"{seconds / statistics.median(greps):.1f}", *memory)
    return [cause["test"] for cause in json.loads(ours[0][1])["causes"]] == tests


def main() -> bool:
    """Prints the table. False if the failures in a log were not found, so that the figures would say nothing."""
    log = verbose_ctest_log()
    flood = "".join(f"{STAMP}frame {frame}: {FAILURE}\n" for frame in range(10_000))
    failed: list[str | None] = ["suite_50", "suite_100"]
    print_header("Log", "MB", "MB/s", "Time over `grep -c`", "Peak MiB on a tenth", "On all")
    with tempfile.TemporaryDirectory() as name:
        sound = [
            measure("`ctest -V` in CI, UTF-8", log.encode(), 300, failed, Path(name)),
            measure("The same in UTF-16", log.encode("utf-16-le"), 300, failed, Path(name)),
            measure("One endless line", log.replace("\r\n", " ")[:20_000].encode(), 300, [], Path(name)),
            measure("The same error on every line", f"{STAMP}{FAILURE}\n".encode() * 1000, 300, [None], Path(name)),
            measure("A new error on every line", flood.encode(), 30, [None], Path(name)),
        ]
    return all(sound)
