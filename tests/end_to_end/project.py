"""A build folder to run the real program in, with a history, a ledger and a GPU of its own."""

import json
import os
import subprocess
import time
from pathlib import Path

from stand_in import Gpu, declare_test

BUILD = Path(os.environ.get("BUILD_UNDER_TEST", Path(__file__).parents[2] / "build/release"))
TESTBERTH = BUILD / "bin/testberth"
WORKLOAD = BUILD / "stand_in/workload"
PATIENCE = float(os.environ.get("PATIENCE", "60"))  # seconds after which something is taken to hang


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Run:
    """A run that has ended. `run["name"]` is that test in the JSON report."""

    def __init__(self, process, report_file):
        self.out, self.err = process.communicate(timeout=PATIENCE)
        self.code = process.returncode
        self.report = json.loads(report_file.read_text()) if report_file.exists() else None

    def __getitem__(self, name):
        return next(test for test in self.report["tests"] if test["name"] == name)

    def __repr__(self):
        return f"exit code {self.code}\n{self.out}{self.err}"

    def statuses(self):
        return {test["name"]: test["status"] for test in self.report["tests"]}

    def attempts(self, name):
        return [attempt["status"] for attempt in self[name]["attempts"]]

    def log(self, name):
        return Path(self[name]["attempts"][-1]["log"]).read_text()

    def _findings(self, kind):
        """Most workloads here take their memory at once, and wait for one another for as long as it takes."""
        unasked = ("preallocates", "slower")
        return [one for one in self.report["findings"] if one["kind"] == kind or not (kind or one["kind"] in unasked)]

    def findings(self, kind=None):
        return [(finding["kind"], finding["subject"]) for finding in self._findings(kind)]

    def message(self, kind=None):
        (finding,) = self._findings(kind)
        return finding["message"]


class Project:
    def __init__(self, root, name="build"):
        self.root = root
        self.folder = root / name
        self.folder.mkdir()
        self.gpu = Gpu(BUILD, root / "gpu", mib=1000)
        self.tests = {}
        self.processes = []
        self.program = TESTBERTH
        self.variables = {
            "TESTBERTH_STATE_DIR": str(root / "state"),
            "TESTBERTH_LEDGER_DIR": str(root / "ledger"),
            "OCL_ICD_VENDORS": str(self.folder),  # no OpenCL driver, whichever the machine has
        }

    def add(self, name, *command, **properties):
        self.tests[name] = declare_test(name, [str(word) for word in command], properties)
        self.write("CTestTestfile.cmake", "".join(self.tests.values()))

    def shell(self, name, script, **properties):
        """`workload` is on the script's PATH."""
        self.add(name, "sh", "-c", script, **properties)

    def workload(self, name, steps, **properties):
        self.add(name, WORKLOAD, *steps.split(), **properties)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, errors="surrogateescape")

    def environment(self):
        foreign = (
            "CTEST_",
            "TESTBERTH_",
            "VK_",
            "XDG_",
            "CLICOLOR",
            "NO_COLOR",
            "MAKEFLAGS",
            "GTEST_",
            "GITHUB_",
            "PYTEST_",
            "CI_",
            "SLURM",
            "SBATCH_",
        )
        kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        return kept | {"PATH": f"{WORKLOAD.parent}:{kept['PATH']}"} | self.gpu.environment() | self.variables

    def spawn(self, *command, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = pipes | {"cwd": self.folder, "env": self.environment(), "errors": "surrogateescape"} | options
        self.processes.append(subprocess.Popen(command, **options))
        return self.processes[-1]

    def start(self, *arguments, **options):
        (self.folder / "report.json").unlink(missing_ok=True)
        variables = self.environment() | {"TESTBERTH_OUTPUT_JSON": str(self.folder / "report.json")}
        return self.spawn(self.program, *arguments, env=variables, **options)

    def finish(self, process):
        return Run(process, self.folder / "report.json")

    def run(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def end(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def pid_in(self, name):
        """Waits until a test has written a process id to this file."""
        file = self.folder / name
        wait_until(lambda: file.exists() and file.read_text())
        return int(file.read_text())

    def events(self, kind, records="Testing/Temporary/testberth"):
        """Of the newest run, which must have ended."""
        journal = max(self.folder.glob(f"{records}/*/journal.jsonl"))
        return [event for event in map(json.loads, journal.read_text().splitlines()) if event.get("event") == kind]

    def await_event(self, kind):
        """Waits until the newest run's journal has such an event."""

        def is_there():
            journals = sorted(self.folder.glob("Testing/Temporary/testberth/*/journal.jsonl"))
            return journals and f'"event":"{kind}"' in journals[-1].read_text()

        wait_until(is_there)
