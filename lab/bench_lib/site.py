"""The pages that the benchmark visits."""

from __future__ import annotations

import contextlib
import functools
import html
import re
import shutil
import subprocess
import threading
import time
from collections import defaultdict
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import parse_qsl, urlsplit

FETCH_DELAY = 0.15
DOC_PAGES = {
    "book chapter": "book/ch04-01-what-is-ownership.html",
    "std index": "std/index.html",
    "Vec": "std/vec/struct.Vec.html",
}


MESSAGES = "".join(f'<li><a href="/message/{n}">Message {n}</a> from sender {n}</li>' for n in range(1, 11))
APP = """<h1>Inbox</h1><p id=loaded></p>
<label for=note>Note</label> <input id=note> <p id=echo>No note</p>
<button id=add>Add one</button> <p id=count>Count 0</p>
<button id=refresh>Refresh</button> <p id=fetched>Not refreshed</p>
<ul>MESSAGES</ul>
<script>
const $ = id => document.getElementById(id), visit = location.search.slice(1).toUpperCase();
const show = (id, text) => $(id).textContent = `${text} at ${Date.now()}`;
let count = 0;
onload = () => show('loaded', `Visit ${visit}`);
$('note').oninput = e => show('echo', `Echo ${e.target.value.toUpperCase()}`);
$('add').onclick = e => e.isTrusted && show('count', `Count ${++count}`);
$('refresh').onclick = async () => show('fetched', await (await fetch('/slow')).text());
</script>""".replace("MESSAGES", MESSAGES)


def document(title: str, body: str) -> str:
    links = " ".join(f'<a href="/{name.lower()}">{name}</a>' for name in ("Home", "Docs", "Help"))
    return (
        f'<!doctype html><meta charset=utf-8><link rel=icon href="data:,"><title>{title}</title>'
        f"<nav>{links}</nav><main>{body}</main><footer>Example Ltd</footer>"
    )


@functools.cache
def table_page(rows: int) -> str:
    body = "".join(
        f"<tr><td>sku{n:05}</td><td>Widget model {n % 97}</td><td>{n * 37 % 1000}.50</td>"
        f'<td><a href="/item/{n}">Edit</a></td></tr>'
        for n in range(rows)
    )
    head = "<tr><th>Code</th><th>Name</th><th>Price</th><th>Action</th></tr>"
    return document("Stock", f"<h1>Stock</h1><table>{head}{body}</table>")


def signup_page(stage: str, order: dict[str, str]) -> str:
    """The page after `stage` is posted; `order` holds every field posted so far."""

    def form(heading: str, posts: str, fields: str, button: str) -> str:
        return (
            f'<h1>{heading}</h1><form method=post action="/signup?id={order["id"]}&stage={posts}">'
            f"{fields}<button>{button}</button></form>"
        )

    def textbox(key: str, label: str) -> str:
        value = html.escape(order.get(key, ""))
        return f'<p><label for={key}>{label}</label> <input id={key} name={key} value="{value}">'

    if stage == "confirm":
        return f"<h1>Thank you</h1><p>Receipt {order['id'].upper()}</p>"
    if stage == "plan" and order.get("terms"):
        summary = html.escape(f"{order['name']} buys {order['plan']}")
        return form("Check your order", "confirm", f"<p>{summary}</p>", "Confirm")
    if "@" in order.get("email", ""):
        fields = (
            "<p><label for=plan>Plan</label> <select id=plan name=plan><option>Free"
            "<option>Team<option>Enterprise</select><p><input type=checkbox id=terms name=terms>"
            " <label for=terms>Accept the terms</label></p>"
        )
        return form("Choose a plan", "plan", fields, "Review")
    error = "<p role=alert>That address is not valid</p>" if stage else ""
    fields = error + textbox("name", "Full name") + textbox("email", "Email") + "</p>"
    return form("Create an account", "account", fields, "Continue")


class Handler(SimpleHTTPRequestHandler):
    """Generated pages, and the documentation folder for every other path."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    orders: ClassVar[dict[str, dict[str, str]]] = defaultdict(dict)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/app":
            self.reply(document("Inbox", APP))
        elif url.path == "/slow":
            time.sleep(FETCH_DELAY)
            self.reply("Fresh data")
        elif url.path == "/table":
            self.reply(table_page(int(url.query)))
        elif url.path == "/signup":
            self.do_POST()
        else:
            super().do_GET()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = dict(parse_qsl(urlsplit(self.path).query) + parse_qsl(body))
        order = self.orders[fields["id"]]
        order.update(fields)
        self.reply(document("Sign up", signup_page(fields.get("stage", ""), order)))

    def reply(self, text: str) -> None:
        body = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def end_headers(self) -> None:
        # The book's scripts would otherwise call its online playground.
        self.send_header("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:")
        super().end_headers()

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve(folder: Path) -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=str(folder)))
    server.socket.listen(64)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def rust_docs() -> Path | None:
    if not shutil.which("rustc"):
        return None
    sysroot = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True, check=False)
    folder = Path(sysroot.stdout.strip(), "share/doc/rust/html")
    return folder if folder.is_dir() else None


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-z][a-z0-9]{3,}", text.lower()))


def prose_words(page: str) -> set[str]:
    blocks = (body for _, body in re.findall(r"<(p|td)>(.*?)</\1>", page, re.DOTALL))
    return words(html.unescape(re.sub(r"<[^>]*>", " ", " ".join(blocks))))
