"""What the benchmarks share."""

import contextlib
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build/release"
TESTBERTH = BUILD / "bin/testberth"
WORKLOAD = BUILD / "stand_in/workload"


def isolated(folder: Path) -> dict[str, str]:
    """An environment whose history and ledger are in `folder`."""
    return {**os.environ, "TESTBERTH_STATE_DIR": str(folder / "state"), "TESTBERTH_LEDGER_DIR": str(folder / "ledger")}


def timed(command: Sequence[str | Path], folder: Path, environment: dict[str, str]) -> tuple[float, str]:
    """The wall time of the whole command, and its output."""
    start = time.monotonic()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    return time.monotonic() - start, done.stdout


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))


def processes_under(folder: Path) -> list[Path]:
    """The /proc folders of the processes that work in `folder` or below it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(folder):
                found.append(process)
    return found
