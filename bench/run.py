"""Runs the benchmarks, and prints the tables of docs/performance.md."""

import argparse
import sys

import overhead
import packing
import page
import probe


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("only", nargs="?", choices=["overhead", "packing", "page", "probe"])
    parser.add_argument("--seeds", type=int, default=10, help="how many suites to pack, at about a minute each")
    options = parser.parse_args()
    benchmarks = {"overhead": overhead.main, "packing": lambda: packing.main(options.seeds), "probe": probe.main}
    benchmarks["page"] = page.main
    sound = [benchmark() for name, benchmark in benchmarks.items() if options.only in (None, name)]
    return 0 if all(sound) else 1


if __name__ == "__main__":
    sys.exit(main())
