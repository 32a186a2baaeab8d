"""Finds, measures and ends the processes that a server starts. Measuring needs Linux."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path


def adopt_orphans() -> None:
    """Keeps detached daemons below this process, where they can be measured and ended."""
    pr_set_child_subreaper = 36
    ctypes.CDLL(None).prctl(pr_set_child_subreaper, 1, 0, 0, 0)


def child_table() -> dict[int, set[int]]:
    table: dict[int, set[int]] = defaultdict(set)
    if sys.platform != "linux":
        for line in subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True).splitlines():
            pid, parent = map(int, line.split())
            table[parent].add(pid)
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            table[int(stat.read_text().rpartition(")")[2].split()[1])].add(int(stat.parent.name))
    return table


def own_children() -> set[int]:
    return child_table()[os.getpid()]


def process_tree(roots: Iterable[int], skip: Callable[[int], bool] = lambda _: False) -> list[int]:
    """`roots` and their descendants, parents first, without the branches that `skip` names."""
    table = child_table()
    tree = [pid for pid in roots if not skip(pid)]
    for parent in tree:
        tree += [pid for pid in table[parent] if pid not in tree and not skip(pid)]
    return tree


def family(roots: set[int], skip: Callable[[int], bool] = lambda _: False) -> list[int]:
    """Those of `roots` that are children of this process, with their descendants."""
    return process_tree(roots & own_children(), skip)


def is_browser(pid: int) -> bool:
    try:
        return Path(os.readlink(f"/proc/{pid}/exe")).name.startswith("chrom")
    except OSError:
        return True  # Already gone: nothing to count.


def megabytes(pid: int, counter: str) -> float:
    with contextlib.suppress(OSError):
        if found := re.search(rf"{counter}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) / 1024
    return 0


def end(pids: list[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    for pid in pids:
        with contextlib.suppress(ChildProcessError):
            os.waitpid(pid, 0)
