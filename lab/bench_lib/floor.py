"""Runs the task in `bare_extension/`, whose time is the floor for any server behind an extension."""

from __future__ import annotations

import json
import queue
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from common.confine import chromium_command
from common.errors import Failure
from common.installed import LAB

PATIENCE = 60.0


class BareExtension:
    """Its worker posts the time of one turn, and is answered with the key of the next."""

    def __init__(self, folder: Path, site: str) -> None:
        keys: queue.Queue[str] = queue.Queue()
        times: queue.Queue[float] = queue.Queue()
        self._keys, self._times = keys, times

        class Turns(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                if report := self.rfile.read(int(self.headers["Content-Length"])):
                    times.put(float(report))
                key = keys.get()
                self.send_response(200)
                self.end_headers()
                self.wfile.write(key.encode())

            def log_message(self, format: str, *args: Any) -> None:
                pass

        turns = ThreadingHTTPServer(("127.0.0.1", 0), Turns)
        threading.Thread(target=turns.serve_forever, daemon=True).start()
        extension = shutil.copytree(LAB / "bare_extension", folder / "extension")
        addresses = {"site": site, "turns": f"http://127.0.0.1:{turns.server_port}"}
        (extension / "addresses.json").write_text(json.dumps(addresses))
        flags = ["--headless", "--window-size=1280,800", f"--user-data-dir={folder / 'profile'}"]
        quiet = subprocess.DEVNULL
        command = [*chromium_command(), *flags, f"--load-extension={extension}", "about:blank"]
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)

    def task(self, key: str) -> float:
        self._keys.put(key)
        try:
            return self._times.get(timeout=PATIENCE)
        except queue.Empty:
            raise Failure("the bare extension did not finish the task") from None
