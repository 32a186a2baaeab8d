"""A minimal MCP stdio client, so that every server is driven and timed the same way."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass
class Reply:
    """One tool result: its text, whether it is an error, and the wall time it took."""

    text: str
    is_error: bool
    seconds: float
    raw: Json


class Client:
    """Starts a server in its own process group and speaks JSON-RPC to it."""

    def __init__(
        self,
        command: list[str],
        env: dict[str, str] | None = None,
        cwd: str | None = None,
        on_elicit: Callable[[Json], Json] | None = None,
    ) -> None:
        started = time.perf_counter()
        self.transcript: list[str] = []
        self._on_elicit = on_elicit
        self._lines: queue.Queue[str | None] = queue.Queue()
        self._next_id = 0
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("LAB_STDERR") else subprocess.DEVNULL,
            env={**os.environ, **(env or {})},
            cwd=cwd,
            encoding="utf-8",
            start_new_session=True,
        )
        threading.Thread(target=self._read, daemon=True).start()
        self.request(
            "initialize",
            {
                "protocolVersion": "2025-11-25",
                "capabilities": {"elicitation": {}} if on_elicit else {},
                "clientInfo": {"name": "lab", "version": "1"},
            },
        )
        self._send({"method": "notifications/initialized"})
        self.tools: list[Json] = self.request("tools/list", {})["result"]["tools"]
        self.ready_seconds = time.perf_counter() - started

    def call(self, tool: str, arguments: Json | None = None, timeout: float = 60) -> Reply:
        started = time.perf_counter()
        raw = self.request("tools/call", {"name": tool, "arguments": arguments or {}}, timeout)
        seconds = time.perf_counter() - started
        if "error" in raw:
            return Reply(raw["error"].get("message", ""), True, seconds, raw)
        parts = raw["result"].get("content", [])
        text = "\n".join(part["text"] for part in parts if part.get("type") == "text")
        return Reply(text, bool(raw["result"].get("isError")), seconds, raw)

    def request(self, method: str, params: Json, timeout: float = 60) -> Json:
        self._next_id += 1
        self._send({"id": self._next_id, "method": method, "params": params})
        deadline = time.monotonic() + timeout
        while True:
            try:
                line = self._lines.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                raise TimeoutError(f"no answer to {method} in {timeout} s") from None
            if line is None:
                self._lines.put(None)
                raise ConnectionError("the server closed its output")
            self.transcript.append(line)
            message: Json = json.loads(line)
            if "method" in message:
                self._answer(message)
            elif message.get("id") == self._next_id:
                return message

    def close(self) -> None:
        assert self.process.stdin
        try:
            self.process.stdin.close()
            self.process.wait(5)
        except (OSError, subprocess.TimeoutExpired):
            pass
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(self, message: Json) -> None:
        if "id" not in message:
            return
        if message["method"] == "elicitation/create" and self._on_elicit:
            self._send({"id": message["id"], "result": self._on_elicit(message["params"])})
        elif message["method"] == "ping":
            self._send({"id": message["id"], "result": {}})
        else:
            self._send({"id": message["id"], "error": {"code": -32601, "message": "not offered"}})

    def _send(self, message: Json) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def _read(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)
