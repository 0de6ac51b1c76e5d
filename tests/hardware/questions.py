#!/usr/bin/env python3
"""Asks the driver's libraries directly, and prints their answers as JSON: `questions.py look-ups | life`."""

import ctypes
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

VERSIONS = (2000, 3020, 7000, 11000, 11030, 11040, 12000, 12020, 12030, 12050, 12080, 13000)
PER_THREAD_STREAM = 2


def look_ups() -> int:
    """Which exported symbol cuGetProcAddress gives for each name, after cuInit."""
    driver = ctypes.CDLL("libcuda.so.1")
    started = driver.cuInit(0)
    path = re.findall(r"/.*/libcuda\.so.*", Path("/proc/self/maps").read_text())[0]
    names = sorted({name.decode() for name in re.findall(rb"(?<=\0)cu[A-Z]\w+(?=\0)", Path(path).read_bytes())})
    exported = {ctypes.cast(driver[name], ctypes.c_void_p).value: name for name in names if hasattr(driver, name)}
    answers: dict[str, dict[str, list[str]]] = {}
    for name in (name for name in exported.values() if "_" not in name):
        for version, flags in ((version, flags) for version in VERSIONS for flags in (0, PER_THREAD_STREAM)):
            found = ctypes.c_void_p()
            driver.cuGetProcAddress_v2(name.encode(), ctypes.byref(found), version, ctypes.c_uint64(flags), None)
            if found.value:
                symbol = exported.get(found.value, "unexported")
                answers.setdefault(name, {}).setdefault(symbol, []).append(f"{version}/{flags}")
    strangers = [name for name, symbols in answers.items() if "unexported" in symbols]
    print(json.dumps({"cuInit": started, "answers": answers}))
    print(f"cuInit gives {started}; {len(answers)} names, of which {len(strangers)} are not exported", *strangers[:5])
    return 0 if answers else 1


class Nvml:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libnvidia-ml.so.1")
        self.card = ctypes.c_void_p()
        self.library.nvmlInit_v2()
        name = os.environ["CUDA_VISIBLE_DEVICES"]
        if name.isdigit():
            self.library.nvmlDeviceGetHandleByIndex_v2(int(name), ctypes.byref(self.card))
        else:
            self.library.nvmlDeviceGetHandleByUUID(name.encode(), ctypes.byref(self.card))

    def read(self) -> tuple[int, dict[int, int]]:
        """The bytes in use, and those of each listed process."""
        memory = (ctypes.c_uint64 * 3)()
        self.library.nvmlDeviceGetMemoryInfo(self.card, memory)
        entries = (ctypes.c_uint64 * 3 * 256)()
        count = ctypes.c_uint(len(entries))
        failed = self.library.nvmlDeviceGetComputeRunningProcesses_v3(self.card, ctypes.byref(count), entries)
        return memory[2], {entry[0] & 0xFFFFFFFF: entry[1] for entry in entries[: 0 if failed else count.value]}


def life() -> int:
    """Each change in NVML's answers while a process starts, takes 256 MiB, and is killed."""
    nvml = Nvml()
    changes = [(0.0, *nvml.read())]
    costs = []
    began = time.monotonic()

    def watch() -> None:
        asked = time.monotonic()
        reading = nvml.read()
        costs.append(time.monotonic() - asked)
        if reading != changes[-1][1:]:
            changes.append((asked - began, *reading))
        time.sleep(0.001)

    with subprocess.Popen(["driver_workload", "take:256", "sleep:0.2", "mark:full", "sleep:30"]) as process:
        while process.poll() is None and not Path("full").exists():
            watch()
        process.kill()
    killed = time.monotonic() - began
    while changes[-1][1] > changes[0][1] + (32 << 20) and time.monotonic() < began + killed + 10:
        watch()
    print(json.dumps({"pid": process.pid, "reaped": killed, "changes": changes}))
    new_ids = sorted({pid for _, _, listed in changes for pid in listed} - set(changes[0][2]))
    print(
        f"process {process.pid} was listed as {new_ids}; a reading takes {1000 * statistics.median(costs):.2f} ms;",
        f"its memory was back {max(changes[-1][0] - killed, 0):.3f} s after its end",
    )
    return 0 if Path("full").exists() else 1


if __name__ == "__main__":
    sys.exit({"look-ups": look_ups, "life": life}[sys.argv[1]]())
