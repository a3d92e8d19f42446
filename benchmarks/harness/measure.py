"""Runs a command and measures the CPU time of all its processes, and the memory of the first. Linux only."""

import contextlib
import ctypes
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    megabytes: float
    exit_code: int
    output: str


def measure(command: Sequence[str], cwd: Path, env: Mapping[str, str]) -> Usage:
    # Bubblewrap does not wait for the process that it starts, whose time would otherwise be counted for nobody.
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError("cannot become a subreaper")
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        peak = [0.0]
        ended = threading.Event()
        threading.Thread(target=watch_memory, args=(child.pid, peak, ended), daemon=True).start()
        cpu_seconds = 0.0
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status, usage = os.wait4(-1, 0)
                cpu_seconds += usage.ru_utime + usage.ru_stime
                if pid == child.pid:
                    child.returncode = os.waitstatus_to_exitcode(status)
                    ended.set()
        output.seek(max(0, output.seek(0, os.SEEK_END) - 3000))
        return Usage(cpu_seconds, peak[0], child.returncode, output.read().decode(errors="replace"))


def watch_memory(pid: int, peak: list[float], ended: threading.Event) -> None:
    """Reads the kernel's high-water mark, since `ru_maxrss` includes the agents' and this script's own."""
    while not ended.wait(0.005):
        with contextlib.suppress(OSError):
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                peak[0] = int(found[1]) * 1024 / 1e6
