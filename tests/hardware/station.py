"""Runs commands on the card, bare and under testberth, and keeps all that they said."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from stand_in import declare_test

Test = dict[str, Any]  # of the JSON report, with its last attempt's `output`
SKIPPED = 77
PATIENCE = 40  # seconds; a framework may need half of that to load


class MissingError(Exception):
    """The machine lacks what a check needs."""


class WrongError(Exception):
    """testberth, or what it assumes of the driver, is wrong."""


@dataclass
class Ran:
    command: str
    code: int | None  # none if it had to be ended
    seconds: float
    output: str

    @property
    def last_line(self) -> str:
        return self.output.rstrip().rpartition("\n")[2][:200]


class Station:
    """One check's folders and record."""

    def __init__(self, scratch: Path, environment: dict[str, str], deadline: float) -> None:
        self.scratch = scratch
        self.environment = environment | {"TESTBERTH_STATE_DIR": str(self.new_folder())}
        self.deadline = deadline
        self.record: list[Any] = []

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def run(self, command: str, folder: Path | None = None, patience: float = PATIENCE) -> Ran:
        words = shlex.split(command)
        if not shutil.which(words[0], path=self.environment["PATH"]):
            raise MissingError(f"{words[0]} is not installed")
        folder = folder or self.new_folder()
        began = time.monotonic()
        # In a file, since a process that is left over would keep a pipe open.
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            process = subprocess.Popen(
                words,
                cwd=folder,
                env=self.environment | {"TRITON_CACHE_DIR": str(folder), "CUPY_CACHE_DIR": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                code = process.wait(min(patience, self.deadline - began))
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                code = None
            output.seek(0)
            ran = Ran(command, code, time.monotonic() - began, output.read())
        self.record.append(asdict(ran))
        if code is None:
            raise TimeoutError(f"{command} was ended after {ran.seconds:.0f} s")
        return ran

    def bare(self, command: str, succeeds: bool = True) -> Ran:
        ran = self.run(command)
        if ran.code == SKIPPED:
            raise MissingError(ran.last_line)
        if succeeds and ran.code != 0:
            raise ChildProcessError(f"without testberth it exits with {ran.code}: {ran.last_line}")
        return ran

    def suite(self, commands: list[str], **properties: object) -> Path:
        folder = self.new_folder()
        tests = (declare_test(f"t{number}", shlex.split(one), properties) for number, one in enumerate(commands))
        (folder / "CTestTestfile.cmake").write_text("".join(tests))
        return folder

    def testberth(self, suite: Path, flags: str, patience: float = PATIENCE) -> tuple[Ran, list[Test]]:
        ran = self.run(f"testberth {flags} --output-json report.json", suite, patience)
        tests: list[Test] = json.loads((suite / "report.json").read_text())["tests"]
        for test in tests:
            logs = [Path(attempt["log"]).read_text(errors="replace") for attempt in test["attempts"]]
            test["output"] = logs[-1] if logs else ""
        self.record.append(tests)
        if warning := re.search("testberth: warning: .*(CUDA|NVML).*", ran.output):
            raise WrongError(warning[0])
        return ran, tests

    def probed(self, *commands: str, flags: str = "", **properties: object) -> list[Test]:
        return self.testberth(self.suite(list(commands), **properties), f"--cuda-probe on {flags}")[1]
