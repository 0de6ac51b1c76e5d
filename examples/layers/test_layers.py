"""An ordinary pytest suite for a GPU. Nothing here mentions testberth, or how much memory a test takes."""

import time

import pytest

import gpu_memory


@pytest.fixture(scope="session")
def gpu():
    return gpu_memory.Vulkan()


@pytest.mark.parametrize("width", [100, 200, 400, 500, 600, 700])
def test_layer(gpu, width):
    gpu.take(width)
    time.sleep(0.5)
    gpu.free()
