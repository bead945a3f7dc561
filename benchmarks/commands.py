"""Timing the command line from outside."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    seconds: float
    lines: dict[str, float]  # when each line of stderr came; a step's bar comes as the step ends

    def until(self, step: str) -> float:
        return next(when for line, when in self.lines.items() if line.startswith(step))

    def between(self, earlier: str, later: str) -> float:
        """From the end of one step to the end of another."""
        return self.until(later) - self.until(earlier)


def hear_ctrl_c() -> None:
    """As a `preexec_fn`: a shell's background job would pass on its deafness to SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def command(cache: Path, *arguments: object, cores: int = 2) -> Timing:
    """Run `idcore ...` on that many of the machine's cores."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    start = time.perf_counter()
    with subprocess.Popen(
        ["taskset", "-c", allowed, sys.executable, "-m", "idcore", *map(str, arguments)],
        env=os.environ | {"IDCORE_CACHE": str(cache)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        lines = {line: time.perf_counter() - start for line in process.stderr}
    if process.returncode:
        raise RuntimeError("".join(lines))
    return Timing(time.perf_counter() - start, lines)
