"""What the history file and budgets add to a run of many tests, and how much of the file a run changes."""

import shutil
import statistics
import tempfile
from pathlib import Path

from common import TESTBERTH, isolated, print_header, print_row, timed
from overhead import write_empty_tests

BUDGETS = '[[budgets]]\ntests = "name(.)"\ngrowth = "25%"\n'


def main(count: int = 10_000, rounds: int = 3) -> bool:
    """Prints the table. False if a test did not pass."""
    sound = True
    print_header(f"{count:,} empty tests at -j2, on a new machine", "s", "File, KiB", "Lines changed by later runs")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        file = folder / "history.txt"
        write_empty_tests(folder, count)
        for title, flags, settings in (
            ("no file", "", ""),
            ("--history", f"--history {file.name}", ""),
            ("--history, and a growth budget on each", f"--history {file.name}", BUDGETS),
        ):
            (folder / "testberth.toml").write_text(settings)
            file.write_text("")
            seconds, versions = [], []
            for _ in range(1 + rounds):
                shutil.rmtree(folder / "state", ignore_errors=True)
                took, output = timed([TESTBERTH, "-j2", *flags.split()], folder, isolated(folder))
                sound &= f"0 tests failed out of {count}" in output
                seconds.append(took)
                versions.append(set(file.read_text().splitlines()))
            changed = len(set().union(*versions) - versions[0])
            print_row(title, f"{statistics.median(seconds[1:]):.2f}", file.stat().st_size // 1024, changed)
    return sound
