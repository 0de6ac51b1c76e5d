#!/usr/bin/env python3
"""Small programs of the frameworks: `frameworks.py NAME [ARGUMENT...]`. It exits with 77 if one is not installed.

Each prints its `answer`, and some the `peak` in MiB that the framework itself has counted.
"""

import inspect
import sys
import time
from pathlib import Path
from typing import Any

MIB = 1 << 20


def with_torch() -> Any:
    import torch

    if not torch.cuda.is_available():
        raise ImportError("PyTorch finds no GPU")
    return torch


def torch_peak() -> None:
    torch = with_torch()
    tensors = [torch.ones(mib * MIB, dtype=torch.uint8, device="cuda") for mib in (100, 30, 200)]
    del tensors[0]
    tensors.append(torch.ones(150 * MIB, dtype=torch.uint8, device="cuda"))
    print("answer", [int(tensor[:1000].sum()) for tensor in tensors])
    print("peak", torch.cuda.max_memory_reserved() // MIB)


def torch_recovers(limit_mib: str) -> None:
    """The second tensor fits only once the first is out of the cache."""
    torch = with_torch()
    for part in (0.45, 0.6):
        torch.empty(int(part * int(limit_mib)) * MIB, dtype=torch.uint8, device="cuda")
    print("refusals", torch.cuda.memory_stats()["num_alloc_retries"])


def torch_capture(mib: str) -> None:
    torch = with_torch()
    torch.ones(1, device="cuda")
    Path("ready").touch()
    while not Path("full").exists():
        time.sleep(0.01)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        tensor = torch.empty(int(mib) * MIB, dtype=torch.uint8, device="cuda")
        tensor[:1000].fill_(1)
    graph.replay()
    assert int(tensor[:1000].sum()) == 1000


def torch_profiler() -> None:
    torch = with_torch()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        torch.ones(1000, device="cuda").sum().item()
    print("answer", sum(event.device_type == torch.autograd.DeviceType.CUDA for event in profile.events()) > 0)


def add_one(_number: int, tensor: Any) -> None:
    tensor[:1].add_(1)
    with_torch().cuda.synchronize()


def torch_shares() -> None:
    torch = with_torch()
    tensor = torch.zeros(256 * MIB, dtype=torch.uint8, device="cuda")
    torch.cuda.synchronize()
    torch.multiprocessing.spawn(add_one, args=(tensor,))
    print("answer", int(tensor[0]))
    print("peak", torch.cuda.max_memory_reserved() // MIB)


def jax_sum() -> None:
    import jax

    device = jax.devices()[0]
    if device.platform != "gpu":
        raise ImportError("JAX finds no GPU")
    print("answer", int(jax.numpy.ones(16 * MIB, dtype="int32").sum()))
    print("may take", device.memory_stats()["bytes_limit"] // MIB)


def cupy_sum(allocator: str) -> None:
    import cupy

    if allocator == "async":
        cupy.cuda.set_allocator(cupy.cuda.MemoryAsyncPool().malloc)
    elif allocator == "managed":
        cupy.cuda.set_allocator(cupy.cuda.malloc_managed)
    print("answer", int(cupy.ones(16 * MIB, dtype="int32").sum()))


def numba_kernel() -> None:
    import numpy
    from numba import cuda

    def count(numbers: Any) -> None:
        numbers[cuda.grid(1)] = cuda.grid(1)

    numbers = cuda.device_array(1024, dtype=numpy.int32)
    cuda.jit(count)[4, 256](numbers)
    print("answer", int(numbers.copy_to_host().sum()))


def triton_kernel() -> None:
    from triton_kernel import count

    torch = with_torch()
    numbers = torch.empty(1024, dtype=torch.int32, device="cuda")
    count[(1,)](numbers)
    print("answer", int(numbers.sum()))


PROGRAMS: dict[str, Any] = {
    "torch": torch_peak,
    "torch-recovers": torch_recovers,
    "torch-capture": torch_capture,
    "torch-profiler": torch_profiler,
    "torch-shares": torch_shares,
    "jax": jax_sum,
    "cupy": cupy_sum,
    "numba": numba_kernel,
    "triton": triton_kernel,
}

if __name__ == "__main__":
    program = PROGRAMS[sys.argv[1]]
    inspect.signature(program).bind(*sys.argv[2:])  # so that a wrong call shows without the framework too
    try:
        program(*sys.argv[2:])
    except ImportError as error:
        print(error)
        sys.exit(77)
