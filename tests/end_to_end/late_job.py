"""The journal of a CI job that met its deadline, with a little of everything that reports show."""

import json

GIB = 1 << 30
LOG = "loading\n\x1b[31mstep 1\x1b[0m\r\nwaiting for the fence\n"


def attempt(number, test, begin, end, gpu, gib, fate="stands", log="", **ended):
    measured = {"seconds": end - begin, "host": GIB, "devices": [{"device": gpu, "peak": gib * GIB}]}
    ended = {"verdict": {"status": "passed"}, "measurement": measured, "has_output": bool(log)} | ended
    used = [GIB] + [gib * GIB if gpu == one else 0 for one in (1, 2)]
    events = [
        (begin, "start", {"test": test, "gpus": [gpu]}),
        (begin, "launched", {"log": log}),
        (begin, "sampled", {"used": [size // 2 for size in used]}),
        (begin + 20, "sampled", {"used": used}),
        (end, "ended", ended),
        (end, "settle", {"fate": fate}),
    ]
    return [(time, kind, {"attempt": number} | fields) for time, kind, fields in events]


def write(project):
    """Returns the journal's path."""
    project.write("stuck.log", LOG)
    project.write("stuck.stacks", "#0 vkWaitForFences\n#1 main\n")
    names = ["steady", "greedy", "stuck", "cut", "unstarted"]
    began = {
        "directory": "/elsewhere/build",
        "tests": [{"name": name, "number": number + 1} for number, name in enumerate(names)],
        "deadline": {"at": 300, "length": 600},
        "steps": [
            {"name": "configure", "start": -300, "seconds": 40, "has_ended": True},
            {"name": "build", "start": -260, "seconds": 255, "has_ended": True, "usual_seconds": 90},
        ],
    }
    stuck = {
        "log": str(project.folder / "stuck.log"),
        "verdict": {"status": "failed", "cause": "timeout"},
        "hang": {"activity": "waiting-on-gpu", "stacks": str(project.folder / "stuck.stacks"), "where": "in wait_all"},
        "output": {"arrivals": [{"offset": 0, "seconds": 0.5}, {"offset": LOG.index("waiting"), "seconds": 42}]},
    }
    sizes = {"host": 32 * GIB, "Left": 8 * GIB, "Right": 8 * GIB}
    events = [
        (0, "run-began", began),
        *[(0, "device-found", {"device": {"name": n, "bytes": size}, "limit": size}) for n, size in sizes.items()],
        *attempt(0, 0, 0, 120, gpu=1, gib=5),
        *attempt(1, 1, 1, 80, gpu=1, gib=2, fate="evicted", stopped=True),
        (50, "hold", {"attempt": 1, "pool": 1}),
        *attempt(2, 2, 2, 202, gpu=2, gib=3, **stuck),
        *attempt(3, 1, 130, 220, gpu=1, gib=7),
        *attempt(4, 3, 230, 295, gpu=2, gib=4, verdict={"status": "failed", "cause": "interrupted"}),
        (294, "interrupted", {}),
        (296, "run-ended", {}),
    ]
    events.sort(key=lambda event: event[0])
    lines = [{"testberth_journal": 1}] + [{"time": time, "event": kind} | fields for time, kind, fields in events]
    project.write("late.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    return project.folder / "late.jsonl"
