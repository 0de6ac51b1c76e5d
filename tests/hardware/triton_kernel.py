"""Triton looks up a kernel's names among its module's globals, so this one has a module of its own."""

import triton
import triton.language as tl


@triton.jit
def count(numbers: "tl.tensor") -> None:
    offsets = tl.arange(0, 1024)
    tl.store(numbers + offsets, offsets)
