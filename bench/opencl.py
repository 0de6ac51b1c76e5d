"""Whether the OpenCL probe changes any result of piglit's API programs or CLBlast's tests, on PoCL."""

import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from common import TESTBERTH, isolated, print_header, print_row
from stand_in import declare_test, pocl

# Routines on vectors and on matrices. The others differ in their kernels, which PoCL takes minutes to compile.
CLBLAST = ["xaxpy", "xdot", "xger", "xomatcopy", "xim2col"]
PIGLIT = ["cl-api-*", "cl-custom-*"]
RESULT = re.compile(r"PIGLIT: .*|\d+ test\(s\) \w+")


def compare(title: str, programs: list[Path], folder: Path) -> bool:
    environment = isolated(folder) | pocl(folder, devices=2) | {"VK_DRIVER_FILES": "/none.json"}
    bare = {}
    for program in programs:
        done = subprocess.run(program, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        bare[program.name] = (done.returncode == 0, RESULT.findall(done.stdout))

    tests = "".join(declare_test(program.name, [str(program)], {}) for program in programs)
    (folder / "CTestTestfile.cmake").write_text(tests)
    command: list[str | Path] = [TESTBERTH, "--output-json", "report.json"]
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    report = json.loads((folder / "report.json").read_text())["tests"]
    probed = {}
    for test in report:
        log = test["attempts"][-1]["log"]
        probed[test["name"]] = (test["status"] == "passed", RESULT.findall(Path(log).read_text() if log else ""))

    differing = [name for name in bare if bare[name] != probed[name]]
    exits = Counter(passed for passed, _ in bare.values())
    counted = sum(test["gpu_measured_by"] == "opencl" and test["gpu_bytes"] > 0 for test in report)
    results = sum(len(lines) for _, lines in bare.values())
    print_row(title, len(programs), exits[False], results, counted, ", ".join(differing) or "none")
    return counted > 0 and not differing


def main() -> bool:
    """Prints the table. False if a result differs, or the probe counted nothing."""
    piglit = sorted(path for name in PIGLIT for path in Path("/usr/lib").glob(f"*/piglit/bin/{name}"))
    clblast = [Path(f"/usr/bin/clblast_test_{routine}") for routine in CLBLAST]
    print_header("Suite", "Programs", "Fail on bare PoCL", "Result lines", "With memory counted", "Differences")
    with tempfile.TemporaryDirectory() as folder:
        sound = [compare("piglit", piglit, Path(folder)), compare("CLBlast", clblast, Path(folder))]
    return all(sound)
