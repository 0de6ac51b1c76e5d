"""What is asked of a card, in groups. The first three decide whether the CUDA probe can be on by default."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from main_job import JOBS, under_ctest, under_testberth
from station import Station
from trials import costs, faults, granular, held, limited, looks_up, other_api, recorded, same, says, under_mps, waits

RUNTIMES = ("runtime_static", "runtime_shared", "runtime_per_thread")
DECIDING = ("runtime", "look-ups", "pytorch")
MAIN_JOB = "main-job"


@dataclass
class Check:
    group: str
    name: str
    trial: Callable[..., str]
    arguments: tuple[object, ...] = ()
    alone: bool = False  # it fills the card, or reads its total

    def run(self, station: Station) -> str:
        return self.trial(station, *self.arguments)


def transparency(free_mib: int) -> Iterator[Check]:
    for program in ("driver_workload", *RUNTIMES):
        yield Check("runtime", program, same, (f"{program} take:100 free async:128 take:64", 192))
    context = ("runtime_static mark:ready await:full open", "runtime_static open")
    yield Check("runtime", "its context is seen", held, (free_mib - 64, *context), alone=True)
    yield Check("look-ups", "after cuInit", looks_up, ("",))
    yield Check("look-ups", "under compute-sanitizer", looks_up, ("compute-sanitizer",))
    for setting in ("backend:native", "expandable_segments:True", "backend:cudaMallocAsync"):
        yield Check("pytorch", setting, same, (f"env PYTORCH_CUDA_ALLOC_CONF={setting} frameworks.py torch",))
    for preallocates in ("true", "false"):
        command = f"env XLA_PYTHON_CLIENT_PREALLOCATE={preallocates} frameworks.py jax"
        yield Check("frameworks", f"JAX, preallocate={preallocates}", same, (command,), alone=preallocates == "true")
    for program in ("cupy plain", "cupy async", "cupy managed", "numba", "triton"):
        yield Check("frameworks", program, same, (f"frameworks.py {program}",))


def sizes() -> Iterator[Check]:
    for step in ("open", "cublas", "cudnn", "cufft", "nccl", "local", "managed:64"):
        yield Check("share", step, same, (f"runtime_static {step} sleep:0.3",), alone=True)
    yield Check("share", "graph", same, ("driver_workload graph:64 sleep:0.3",), alone=True)
    yield Check("share", "Vulkan", other_api, ("workload", "vulkan"), alone=True)
    yield Check("share", "OpenCL", other_api, ("opencl_workload", "opencl"), alone=True)
    taken = ("small:1000", "take:3", "async:1", "pool:33", "array:64", "pitched:40", "graph:90")
    for steps in (*taken, "mapped:100 show free", "take:100 show reset", "async:64 show free"):
        yield Check("granularity", steps, granular, (steps,), alone=True)


def powers(free_mib: int) -> Iterator[Check]:
    most = int(0.62 * free_mib)
    for program in ("driver_workload", "runtime_static"):
        for kind in ("take", "async"):
            second = f"{program} open mark:ready await:full {kind}:{most}"
            yield Check("hold", f"{program} {kind}", held, (most, second, f"{program} open"), alone=True)
    context = ("driver_workload mark:ready await:full open", "driver_workload open")
    yield Check("hold", "a context", held, (free_mib - 64, *context), alone=True)
    capture = (f"frameworks.py torch-capture {most}", "frameworks.py torch")
    yield Check("hold", "in a PyTorch graph capture", held, (most, *capture), alone=True)

    limit = min(8192, free_mib // 8 * 4)
    for program in ("driver_workload", "runtime_static"):
        yield Check("limit", program, limited, (f"{program} show", limit, f"total {limit} device {limit}"))
        yield Check("errors", f"{program} illegal address", faults, (f"{program} fault", 700))
        yield Check("errors", f"{program} wait", waits, (program,), alone=True)
    jax = "env XLA_PYTHON_CLIENT_PREALLOCATE=false frameworks.py jax"
    yield Check("limit", "JAX", limited, (jax, limit, f"may take {limit * 3 // 4}"))
    recovers = (f"frameworks.py torch-recovers {limit}", limit, "refusals 1")
    yield Check("limit", "PyTorch recovers", limited, recovers, alone=True)
    yield Check("errors", "assertion", faults, ("runtime_static assert", 710))


def company() -> Iterator[Check]:
    yield Check("tools", "torch.profiler", same, ("frameworks.py torch-profiler",))
    yield Check(
        "tools", "ASan", same, ("env ASAN_OPTIONS=protect_shadow_gap=0:detect_leaks=0 asan_workload take:64", 64)
    )
    tools = {
        "compute-sanitizer": ("runtime_static fault", "Invalid __global__ write"),
        "cuda-gdb": ("-batch -ex run --args runtime_static take:64", "exited normally"),
        "ncu": ("--clock-control none runtime_static take:64", "Profiling .*fill"),
        "nsys": ("profile runtime_static take:64", "Generated"),
    }
    for tool, (arguments, pattern) in tools.items():
        yield Check("tools", tool, says, (f"{tool} {arguments}", pattern))
    yield Check("processes", "fork before cuInit", same, ("driver_workload fork take:64 sleep:3", 128))
    yield Check("processes", "fork after it", same, ("driver_workload take:64 mark:go fork-on:go await:go.forked", 64))
    yield Check("processes", "a tensor shared with a worker", same, ("frameworks.py torch-shares",))
    yield Check("nvml", "a process's life", recorded, ("questions.py life",), alone=True)
    yield Check("nvml", "costs", costs, alone=True)
    yield Check("nvml", "MPS", under_mps, alone=True)


def all_checks(free_mib: int) -> list[Check]:
    """`free_mib` is what one process with a context can take."""
    main = [
        Check(MAIN_JOB, f"ctest -j{JOBS}", under_ctest, (free_mib, JOBS), alone=True),
        Check(MAIN_JOB, "testberth with the probe", under_testberth, (free_mib, "on"), alone=True),
        Check(MAIN_JOB, "ctest -j1", under_ctest, (free_mib, 1), alone=True),
        Check(MAIN_JOB, "testberth sampling", under_testberth, (free_mib, "off"), alone=True),
    ]
    return [*transparency(free_mib), *sizes(), *powers(free_mib), *company(), *main]
