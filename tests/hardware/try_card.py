#!/usr/bin/env python3
"""Tries testberth on this machine's first NVIDIA card, which nothing else should be using. It needs no network."""

import argparse
import json
import os
import re
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checks import DECIDING, MAIN_JOB, Check, all_checks
from station import MissingError, Station, WrongError

BUNDLE = Path(__file__).resolve().parent
SECONDS_FOR_CHECKS = 390
SECONDS_IN_ALL = 570
LEAST_FREE_MIB = 3500  # four frameworks run at a time, and managed memory must fit


class Session:
    def __init__(self, scratch: Path, results: Path) -> None:
        self.began = time.monotonic()
        self.scratch = scratch
        self.results = results
        self.verdicts: list[tuple[str, str]] = []
        self.lock = threading.Lock()
        folders = [BUNDLE / "testberth/bin", BUNDLE / "bin", BUNDLE, Path(sys.executable).parent, os.environ["PATH"]]
        self.environment = {
            **os.environ,
            "PATH": ":".join(map(str, folders)),
            "PYTHONDONTWRITEBYTECODE": "1",
            "CUDA_DEVICE_ORDER": os.environ.get("CUDA_DEVICE_ORDER", "PCI_BUS_ID"),
            "CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0],
            "TESTBERTH_LEDGER_DIR": str(scratch / "ledger"),
        }

    def run(self, check: Check) -> tuple[str, str]:
        deadline = self.began + (SECONDS_IN_ALL if check.group == MAIN_JOB else SECONDS_FOR_CHECKS)
        station = Station(self.scratch, self.environment, deadline)
        try:
            verdict, found = ("ok", check.run(station)) if time.monotonic() < deadline else ("late", "no time was left")
        except MissingError as error:
            verdict, found = "missing", str(error)
        except WrongError as error:
            verdict, found = "WRONG", str(error)
        except Exception as error:  # one broken check must not cost the others
            verdict, found = "BROKEN", str(error)
            station.record.append(traceback.format_exc())
        result = {
            "group": check.group,
            "name": check.name,
            "verdict": verdict,
            "found": found,
            "record": station.record,
        }
        with self.lock, self.results.open("a") as file:
            print(json.dumps(result), file=file)
            print(
                f"{time.monotonic() - self.began:3.0f} s  {verdict:8}{check.group}: {check.name}: {found}", flush=True
            )
            self.verdicts.append((check.group, verdict))
        return verdict, found

    def run_all(self, checks: list[Check]) -> None:
        """The deciding ones come first, in case time runs out."""
        for is_deciding in (True, False):
            now = [check for check in checks if (check.group in DECIDING) == is_deciding]
            with ThreadPoolExecutor(4) as pool:
                pool.map(self.run, [check for check in now if not check.alone])
            for check in now:
                if check.alone:
                    self.run(check)


def describe_card(station: Station) -> str:
    station.bare("uname -a")
    station.bare("testberth devices --json --cuda-probe on")
    return station.bare("driver_workload show").last_line


def main() -> int:
    groups = list(dict.fromkeys(check.group for check in all_checks(LEAST_FREE_MIB)))
    parser = argparse.ArgumentParser(prog="./dev hardware", description=__doc__)
    parser.add_argument("--only", action="append", choices=groups, metavar="GROUP", help=", ".join(groups))
    parser.add_argument("--skip", action="append", choices=groups, metavar="GROUP", default=[])
    parser.add_argument("--results", type=Path, default="hardware-results.jsonl", help="the file to add each result to")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        session = Session(Path(scratch), options.results)
        verdict, found = session.run(Check("card", "its memory in MiB", describe_card))
        free_mib = int(re.findall(r"\d+", found)[0]) if verdict == "ok" else 0
        if free_mib < LEAST_FREE_MIB:
            sys.exit(f"This needs an NVIDIA card with {LEAST_FREE_MIB} MiB free, and a driver for CUDA 12.0 or later.")
        chosen = set(options.only or groups) - set(options.skip)
        session.run_all([check for check in all_checks(free_mib) if check.group in chosen])
    counts = Counter(verdict for _, verdict in session.verdicts)
    print("\n" + ", ".join(f"{count} {verdict}" for verdict, count in counts.items()) + f". See {options.results}.")
    deciding = [verdict for group, verdict in session.verdicts if group in DECIDING]
    in_all = sum(check.group in DECIDING for check in all_checks(free_mib))
    print(f"Of the {in_all} checks that decide whether the CUDA probe is safe, {deciding.count('ok')} have passed.")
    return 1 if counts.keys() - {"ok", "missing"} else 0


if __name__ == "__main__":
    sys.exit(main())
