"""Serves the cases and collects what their pages report."""

from __future__ import annotations

import contextlib
import mimetypes
import os
import secrets
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from common.installed import (
    NODE_MODULES,
)
from gauntlet_lib.case import HEADER, Case

# A beacon, because servers wait for a pending fetch after an action and a report must not
# change their timing.
REPORT_JS = b"""(() => {
  const url = new URL('_report', document.currentScript.src).href;
  window.report = text => { navigator.sendBeacon(url, '' + text); };
})();"""


@dataclass
class Visit:
    """One attempt at one case. Its own URL prefix keeps out late reports from earlier ones."""

    case: Case
    token: str = field(default_factory=lambda: secrets.token_hex(4))
    reports: list[str] = field(default_factory=list)
    signalled: threading.Event = field(default_factory=threading.Event)
    over: threading.Event = field(default_factory=threading.Event)


class Site:
    """Serves cases on two loopback ports and collects what the pages report."""

    def __init__(self) -> None:
        self.visits: dict[str, Visit] = {}
        self._ports = [self._listen(), self._listen()]

    @property
    def blank(self) -> str:
        return f"http://127.0.0.1:{self._ports[0]}/"

    def bases(self, visit: Visit) -> dict[str, str]:
        first, second = self._ports
        return {
            "home": f"http://127.0.0.1:{first}/{visit.token}",
            "other_port": f"http://127.0.0.1:{second}/{visit.token}",
            "other_site": f"http://localhost:{second}/{visit.token}",
        }

    @contextlib.contextmanager
    def visit(self, case: Case) -> Iterator[Visit]:
        visit = Visit(case)
        self.visits[visit.token] = visit
        try:
            yield visit
        finally:
            del self.visits[visit.token]
            visit.signalled.set()
            visit.over.set()

    def _listen(self) -> int:
        server = SiteServer(self)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server.server_port


class SiteServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, site: Site) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.site = site


class Handler(BaseHTTPRequestHandler):
    server: SiteServer

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        visit, name = self._route()
        if visit and name == "_report":
            visit.reports.append(body.decode(errors="replace"))
        self._send(b"", "text/plain")

    def do_GET(self) -> None:
        visit, name = self._route()
        if not visit:
            self._send(b"<!doctype html><title>Blank</title>", "text/html")
        elif name == "_report.js":
            self._send(REPORT_JS, "text/javascript")
        elif name == "_slow":
            visit.over.wait(int(parse_qs(urlsplit(self.path).query)["ms"][0]) / 1000)
            self._send(b"ok", "text/plain")
        elif name == "_signal":
            visit.signalled.wait()
            self._send(b"ok", "text/plain")
        elif name == "_never":
            visit.over.wait()
        elif name.startswith("_lib/"):
            self._send_file(visit, NODE_MODULES, name.removeprefix("_lib/"))
        else:
            self._send_file(visit, visit.case.path.parent, name)

    def _route(self) -> tuple[Visit | None, str]:
        token, _, name = urlsplit(self.path).path.lstrip("/").partition("/")
        return self.server.site.visits.get(token), name

    def _send_file(self, visit: Visit, root: Path, name: str) -> None:
        path = Path(os.path.normpath(root / name))
        if not path.is_relative_to(root) or not path.is_file():
            self.send_error(404)
            return
        body = path.read_bytes()
        if path.suffix == ".html":
            page = HEADER.sub("", body.decode())
            for placeholder, base in self.server.site.bases(visit).items():
                page = page.replace("{{" + placeholder + "}}", base)
            body = page.encode()
        spec = visit.case.spec if path == visit.case.path else {}
        self._send(body, mimetypes.guess_type(path)[0] or "text/plain", spec.get("headers"))
        if spec.get("endless"):
            visit.over.wait()

    def _send(self, body: bytes, kind: str, headers: dict[str, str] | None = None) -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
