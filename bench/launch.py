"""What `testberth launch` costs a compile, and how well it keeps a build within its limit."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from common import TESTBERTH, isolated, print_header, print_row, processes_under, timed

ROUNDS = 500
LIMIT_MIB = 800

# About 320 MiB for g++ 12.
HEAVY_SOURCE = """
#include <array>
#include <utility>
template <int N> struct Row { std::array<std::pair<Row*, long>, N % 7 + 1> cells; };
template <int... N> long total(std::integer_sequence<int, N...>) { long all[] = {sizeof(Row<N>)...}; return all[1]; }
long heavy() { return total(std::make_integer_sequence<int, 720>()); }
"""


def compilers_under(folder: Path) -> list[int]:
    """The resident MiB of each."""
    sizes = []
    for process in processes_under(folder):
        try:
            if (process / "comm").read_text() == "cc1plus\n":
                sizes.append(int((process / "statm").read_text().split()[1]) // 256)
        except OSError:
            continue
    return sizes


def build(folder: Path, title: str, launcher: str) -> bool:
    variables = isolated(folder) | {"TESTBERTH_HOST_LIMIT": f"{LIMIT_MIB}MiB"}
    start = time.monotonic()
    make = subprocess.Popen(["make", "-sBj6", f"CXX={launcher} g++"], cwd=folder, env=variables)
    peak = most = 0
    while make.poll() is None:
        sizes = compilers_under(folder)
        peak, most = max(peak, sum(sizes)), max(most, len(sizes))
        time.sleep(0.01)
    print_row(title, peak, most, f"{time.monotonic() - start:.1f}")
    return make.returncode == 0


def overhead(folder: Path) -> None:
    """Of a compiler that does nothing, so that the difference is all there is to see."""
    command = ["true", "-c", "a.cpp", "-o", "a.o"]
    (folder / "CMakeCache.txt").write_text((TESTBERTH.parents[1] / "CMakeCache.txt").read_text())
    prefixes: list[list[str]] = [[], [str(TESTBERTH), "launch"]]
    rounds = [[timed([*prefix, *command], folder, isolated(folder))[0] for prefix in prefixes] for _ in range(ROUNDS)]
    bare, launched = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
    print_header("Median, ms", "Without launch", "With it", "Added")
    print_row("A compiler that does nothing", f"{bare:.2f}", f"{launched:.2f}", f"{launched - bare:.2f}")


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(6):
            (folder / f"{number}.cpp").write_text(HEAVY_SOURCE)
        (folder / "Makefile").write_text("all: 0.o 1.o 2.o 3.o 4.o 5.o\n")
        print_header(f"make -j6, limit {LIMIT_MIB} MiB", "Compilers' peak, MiB", "Most at once", "Seconds")
        launcher = f"'{TESTBERTH}' launch"
        builds = {"without launch": "", "first build": launcher, "second build": launcher}
        results = [build(folder, *one) for one in builds.items()]
        overhead(folder)
        return all(results)
