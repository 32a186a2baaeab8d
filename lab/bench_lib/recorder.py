"""Takes samples from the servers in turn and lays them out as a table."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable

from bench_lib.server import Server
from common.errors import Failure
from common.installed import (
    PEERS_DIR,
)
from mcp_client import Json


class Timer:
    """Milliseconds since creation, on the wall clock, which the page shares."""

    def __init__(self) -> None:
        self.started = time.time() * 1000

    def ms(self) -> float:
        return time.time() * 1000 - self.started


def count_tokens(texts: list[str]) -> list[int] | None:
    """o200k_base counts, or None without gpt-tokenizer."""
    script = (
        "const {countTokens} = require('gpt-tokenizer/encoding/o200k_base');"
        "const texts = JSON.parse(require('fs').readFileSync(0, 'utf8'));"
        "console.log(JSON.stringify(texts.map(text => countTokens(text))))"
    )
    try:
        done = subprocess.run(
            ["node", "-e", script],
            input=json.dumps(texts),
            cwd=PEERS_DIR,
            capture_output=True,
            text=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return list(map(int, json.loads(done.stdout)))


class Recorder:
    def __init__(self, servers: list[Server], runs: int) -> None:
        self.servers = servers
        self.runs = runs
        self.samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self.texts: dict[tuple[str, str], str] = {}
        self.failures: list[Json] = []

    def add(self, server: Server, row: str, value: float) -> None:
        self.samples[row][server.name].append(value)

    def add_size(self, server: Server, label: str, text: str) -> None:
        self.add(server, f"{label}, chars", len(text))
        self.samples.setdefault(f"{label}, tokens", defaultdict(list))  # Holds the row's place.
        self.texts[f"{label}, tokens", server.name] = text

    def add_failure(self, server: Server, label: str, error: Exception) -> None:
        self.failures.append({"server": server.name, "in": label, "why": str(error)})

    def add_tokens(self) -> None:
        counts = count_tokens(list(self.texts.values())) if self.texts else None
        for (row, name), count in zip(self.texts, counts or [], strict=False):
            self.samples[row][name].append(count)

    def rounds(
        self,
        label: str,
        servers: list[Server],
        sample: Callable[[Server], object],
        runs: int | None = None,
        budget: float = float("inf"),
    ) -> None:
        """Samples the servers in turn, rotating who goes first; a failure ends a server's turns."""
        print(f"measuring {label}", file=sys.stderr)
        left = dict.fromkeys(servers, budget)
        for run in range(runs or self.runs):
            first = run % max(len(servers), 1)
            for server in servers[first:] + servers[:first]:
                if left[server] <= 0:
                    continue
                timer = Timer()
                try:
                    with server.owning_new_processes():
                        sample(server)
                    left[server] -= timer.ms() / 1000
                except (Failure, OSError) as error:
                    self.add_failure(server, label, error)
                    left[server] = 0
                    server.stop()

    def table(self) -> str:
        def cell(values: list[float] | None) -> str:
            return f"{statistics.median(values):,.0f}" if values else "-"

        names = [server.name for server in self.servers]
        rows = [["median", *names]]
        for row, values in self.samples.items():
            if values:
                few = row.endswith(" ms") and min(map(len, values.values()))
                note = f" (n>={few})" if few and few < self.runs else ""
                rows.append([row + note, *(cell(values.get(name)) for name in names)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        return "\n".join(
            "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |" for row in rows
        )
