"""Sets up the stand-in GPU (driver.cpp), and writes test files as CMake would."""

import struct
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
DEVICE_COST_MIB = 48


@dataclass
class Gpu:
    """One GPU, shared by every process that is started with `environment()`."""

    build: Path
    file: Path
    mib: int = 1024
    budget: bool = True  # whether it has VK_EXT_memory_budget
    name: str = "Stand-in GPU"

    def environment(self) -> dict[str, str]:
        manifest = str(self.build / "stand_in/driver.json")
        return {
            "VK_DRIVER_FILES": manifest,
            "VK_ICD_FILENAMES": manifest,
            "STAND_IN_GPU_FILE": str(self.file),
            "STAND_IN_GPU_MIB": str(self.mib),
            "STAND_IN_GPU_BUDGET": str(int(self.budget)),
            "STAND_IN_GPU_NAME": self.name,
        }

    def _counter(self, index: int) -> int:
        return int(struct.unpack_from("Q", self.file.read_bytes(), 8 * index)[0]) if self.file.exists() else 0

    def refusals(self) -> int:
        return self._counter(0)

    def peak_mib(self) -> float:
        return self._counter(1) / MIB


def lavapipe() -> dict[str, str]:
    """The environment for Mesa's software driver as it is."""
    manifests = ":".join(str(path) for path in Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    return {"VK_DRIVER_FILES": manifests, "VK_ICD_FILENAMES": manifests}


def declare_test(name: str, command: list[str], properties: dict[str, object]) -> str:
    """The lines of a CTestTestfile.cmake for one test."""

    def bracketed(*words: object) -> str:
        return " ".join(f"[==[{word}]==]" for word in words)

    lines = f"add_test({bracketed(name, *command)})\n"
    for key, value in properties.items():
        lines += f"set_tests_properties({bracketed(name)} PROPERTIES {key} {bracketed(value)})\n"
    return lines
