"""A build folder to run testberth.exe in, under the Wine that with-wine.sh has started."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from project import BUILD, PATIENCE, Project, is_alive
from stand_in import Gpu

LINUX_BUILD = BUILD.parent / "release"
LOADERS = Path(os.environ["MINGW_LIBRARIES"]) / "loaders"
OUR_PROGRAMS = ("testberth", "berth-survey", "puppet", "gpu_puppet", "cl.exe", "mspdbsrv")
WINE_LOADER = "wine64"  # what a process is called until Wine has mapped its program


def windows(path):
    return f"Z:{path}"


def unix(path):
    return Path(path.removeprefix("Z:"))


PUPPET = windows(BUILD / "stand_in/puppet.exe")


class WineProject(Project):
    """Only with `gpu` has it one. Its programs are then a copy, with a Vulkan loader that obeys its variables."""

    def __init__(self, root, name, gpu=False):
        super().__init__(root, name)
        self.gpu = Gpu(LINUX_BUILD, root / "gpu", mib=1000, vulkan=gpu)
        self.variables |= {f"TESTBERTH_{kind.upper()}_DIR": windows(root / kind) for kind in ("state", "ledger")}
        self.home = root / "copy" if gpu else BUILD
        self.program = self.home / "bin/testberth.exe"
        if gpu and not self.home.exists():
            for folder in ("bin", "lib", "stand_in"):
                shutil.copytree(BUILD / folder, self.home / folder)
            for folder in ("lib/testberth", "stand_in"):
                shutil.copy(LOADERS / "ordinary/vulkan-1.dll", self.home / folder)

    def elevate(self):
        """Leaves the programs to the system's loader, which is the real one as it treats an administrator."""
        for loader in self.home.rglob("vulkan-1.dll"):
            loader.unlink()

    def puppet(self, name, steps, **properties):
        self.add(name, PUPPET, *steps.split(), **properties)

    def gpu_puppet(self, name, steps, **properties):
        self.add(name, windows(self.home / "stand_in/gpu_puppet.exe"), *steps.split(), **properties)

    def environment(self):
        """Wine takes a report's Unix path as it is, from the root of the present drive."""
        return super().environment() | {"WINEPATH": windows(self.home / "stand_in")}

    def spawn(self, *command, **options):
        return super().spawn(*(["wine"] if str(command[0]).endswith(".exe") else []), *command, **options)

    def call(self, *command):
        """The exit code's last byte, and both streams as bytes."""
        process = self.spawn(*command, errors=None)
        out, err = process.communicate(timeout=PATIENCE)
        return process.returncode, out, err

    def log(self, run, name):
        return unix(run[name]["attempts"][-1]["log"]).read_bytes().decode()

    def notes(self):
        """What puppets have noted, in order: (seconds, process, what)."""
        lines = [line for file in self.folder.glob("*.notes") for line in file.read_text().splitlines()]
        return sorted((float(time), process, what) for time, process, what in map(str.split, lines))

    def living(self, names=OUR_PROGRAMS):
        """The names of the programs that were started from here, by their ids on Linux."""
        mark = f"OCL_ICD_VENDORS={self.folder}\0".encode()
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                name = (process / "comm").read_text().strip()
                if name.startswith(names) and mark in (process / "environ").read_bytes() and is_alive(process.name):
                    found[int(process.name)] = name
        return found

    def kill(self, process):
        """Returns once nothing that it started holds its streams.

        Wine cannot end a process that has yet to tell the server its id on Linux. If its job is closed just then, the
        loader waits for the server's reply for ever, having run nothing of the program. Only those are ended here.
        """
        process.kill()
        try:
            process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            self.kill_living(WINE_LOADER)
            process.communicate(timeout=PATIENCE)

    def kill_living(self, *names):
        for process in self.living(names):
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def end(self):
        super().end()
        self.kill_living(*OUR_PROGRAMS, WINE_LOADER)
