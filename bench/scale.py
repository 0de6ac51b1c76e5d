"""The figures of docs/scale.md: simulated shards and workers, and one worker against two on a real Slurm."""

import subprocess
import tempfile
from pathlib import Path

import slurm_cluster
from common import BUILD, TESTBERTH, isolated, print_header, print_row, timed
from stand_in import declare_test


def one_against_two(cluster: slurm_cluster.Cluster, folder: Path, jobs: int) -> bool:
    """A minute of tests that sleep for a second each, with no history."""
    count = 60 * jobs
    (folder / "CTestTestfile.cmake").write_text(
        "".join(declare_test(f"t{i}", ["sleep", "1"], {}) for i in range(count))
    )
    runs = [
        timed(
            [*cluster.enter, TESTBERTH, "--slurm", workers, f"-j{jobs}"],
            folder,
            isolated(folder / f"{jobs}-{workers}") | cluster.variables,
        )
        for workers in ("1", "2")
    ]
    (one, _), (two, _) = runs
    print_row(f"{count} tests, `-j{jobs}`", f"{one:.1f}", f"{two:.1f}", f"{two / one:.2f}")
    return all(f"0 tests failed out of {count}" in output for _, output in runs)


def on_slurm() -> bool:
    if obstacle := slurm_cluster.obstacle():
        print(obstacle)
        return True
    print_header("A minute of waiting tests", "One worker, s", "Two workers, s", "Ratio")
    with (
        tempfile.TemporaryDirectory() as daemons,
        tempfile.TemporaryDirectory() as folder,
        slurm_cluster.Cluster(Path(daemons)) as cluster,
    ):
        sound = [one_against_two(cluster, Path(folder), jobs) for jobs in (1, slurm_cluster.CPUS)]
    return all(sound)


def main() -> bool:
    """Prints the tables. False if a test did not pass."""
    simulated = subprocess.run([BUILD / "bench/scale_model"], check=False)
    return on_slurm() and simulated.returncode == 0
