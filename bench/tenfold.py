"""Time and memory at each benchmark's size and at ten times that, to show what grows faster than its input."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from common import BUILD, TESTBERTH, isolated, print_header, print_row
from explain import verbose_ctest_log
from overhead import write_empty_tests
from packing import GPU_MIB, mixed_suite
from sharing import write_suite
from stand_in import Gpu, declare_test

Figures = tuple[float, int]  # seconds, and the peak in MiB


def measure(folders: Sequence[Path], root: Path, *arguments: str) -> Figures:
    """Of one testberth in each folder, all at once. The peak is that of the largest, without what it starts."""
    gpu = Gpu(BUILD, root / "gpu", GPU_MIB)
    variables = isolated(root) | gpu.environment()
    start = time.monotonic()
    command = [str(TESTBERTH), *arguments]
    quiet = subprocess.DEVNULL
    jobs = [subprocess.Popen(command, cwd=folder, env=variables, stdout=quiet, stderr=quiet) for folder in folders]
    peak_kib = 0
    while running := [job for job in jobs if job.poll() is None]:
        for job in running:
            with contextlib.suppress(OSError, IndexError):  # it has just ended
                peak_kib = max(peak_kib, int(Path(f"/proc/{job.pid}/status").read_text().split("VmHWM:")[1].split()[0]))
        time.sleep(0.01)
    if any(job.returncode != 0 for job in jobs) or gpu.refusals() > 0:
        raise RuntimeError(f"{command} failed, or the driver refused an allocation")
    return time.monotonic() - start, peak_kib // 1024


def packing(folder: Path, times: int) -> Figures:
    tests = {f"{seed}_{model.name}": model.command() for seed in range(times) for model in mixed_suite(seed)}
    suite = write_suite(folder / "suite", tests)
    measure([suite], folder, "-j8")
    return measure([suite], folder, "-j8")


def sharing(folder: Path, times: int) -> Figures:
    suites = [{f"{job}_{model.name}": model.command() for model in mixed_suite(job)} for job in range(3 * times)]
    return measure([write_suite(folder / str(job), tests) for job, tests in enumerate(suites)], folder, "-j8")


def empty_tests(folder: Path, times: int) -> Figures:
    write_empty_tests(folder, 10_000 * times)
    return measure([folder], folder, "-j2")


def budgets(folder: Path, times: int) -> Figures:
    write_empty_tests(folder, 10_000 * times)
    (folder / "testberth.toml").write_text('[[budgets]]\ntests = "name(.)"\ngrowth = "25%"\n')
    return measure([folder], folder, "-j2", "--history", "history.txt")


def page(folder: Path, times: int) -> Figures:
    empty_tests(folder, times)
    return measure([folder], folder, "report", "--output-html", "page.html")


def flood(folder: Path, times: int) -> Figures:
    script = f"echo first; yes a line of output | head -c {times}000000000; echo last"
    test = declare_test("flood", ["sh", "-c", script], {"PASS_REGULAR_EXPRESSION": "^first.*last"})
    (folder / "CTestTestfile.cmake").write_text(test)
    return measure([folder], folder)


def explain(folder: Path, times: int) -> Figures:
    block = verbose_ctest_log().encode()
    with (folder / "log").open("wb") as log:
        log.writelines([block] * (times * 300 * 10**6 // len(block)))
    return measure([folder], folder, "explain", "log")


def main() -> bool:
    cases: dict[str, Callable[[Path, int], Figures]] = {
        "32 GPU tests, second run": packing,
        "3 jobs of those on one GPU, first run": sharing,
        "10,000 empty tests": empty_tests,
        "The same, with a history file and budgets": budgets,
        "Their page": page,
        "A test that prints 1 GB": flood,
        "`explain` on 300 MB": explain,
    }
    print_header("Case", "Time at ten times the size, as a ratio", "Peak memory, as a ratio", "That peak, MiB")
    for title, case in cases.items():
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            (seconds, mib), (large_seconds, large_mib) = case(Path(first), 1), case(Path(second), 10)
        print_row(title, f"{large_seconds / seconds:.1f}", f"{large_mib / mib:.1f}", large_mib)
    return True
