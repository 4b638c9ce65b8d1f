"""Linux's view of a process and its descendants."""

import contextlib
import os
from collections import defaultdict
from pathlib import Path

GONE = (FileNotFoundError, ProcessLookupError)


def status(process: int) -> list[str]:
    """The fields of /proc/PID/stat that follow the name. There are none once it is gone."""
    with contextlib.suppress(*GONE):
        return Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    return []


def is_running(process: int) -> bool:
    return status(process)[:1] not in ([], ["Z"])


def parent(process: int) -> int:
    return int(status(process)[1])


def descendants(process: int) -> list[int]:
    """Each comes after its parent."""
    children: defaultdict[int, list[int]] = defaultdict(list)
    for other in map(int, filter(str.isdigit, os.listdir("/proc"))):
        if fields := status(other):
            children[int(fields[1])].append(other)
    found = children[process]
    for child in found:
        found += children[child]
    return found


def cpu_seconds(process: int, with_ended_children: bool = False) -> float:
    ticks = status(process)[11 : 15 if with_ended_children else 13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def peak_mib(process: int) -> float:
    with contextlib.suppress(*GONE):
        for line in Path(f"/proc/{process}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) / 1024
    return 0
