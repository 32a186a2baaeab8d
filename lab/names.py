#!/usr/bin/env python3
"""Compares the roles and names in valetkey's snapshots with Chromium's accessibility tree.

It counts controls and headings in the top frame, and lists those that only one side has.
Without URLs it visits the Rust documentation and the gauntlet's component libraries.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from websockets.sync.client import connect

from bench_lib.site import DOC_PAGES, rust_docs, serve
from common.confine import chromium_command, home_env
from common.errors import SetupError
from common.installed import LAB, valetkey_binary
from gauntlet_lib.case import select_cases
from gauntlet_lib.site import Site
from gauntlet_lib.snapshot import parse_outline
from mcp_client import Client, Json

Named = Counter[tuple[str, str]]

COMPARED = {
    *("button", "checkbox", "combobox", "heading", "link", "listbox", "menuitem", "option", "radio"),
    *("searchbox", "slider", "spinbutton", "switch", "tab", "textbox", "treeitem"),
}
# Chromium's own names for roles that ARIA lacks.
SAME_AS = {"DisclosureTriangle": "button", "DisclosureTriangleGrouped": "button", "Date": "textbox"}
START_SECONDS = 30
# Libraries draw in several steps, and both sides have to see the last.
DRAWING_SECONDS = 1


@contextlib.contextmanager
def running_browser(profile: Path) -> Iterator[str]:
    """Yields the address of its debugging socket."""
    flags = ["--headless", "--window-size=1280,800", "--remote-debugging-port=0", f"--user-data-dir={profile}"]
    browser = subprocess.Popen([*chromium_command(), *flags], stderr=subprocess.DEVNULL, start_new_session=True)
    try:
        announced, deadline = profile / "DevToolsActivePort", time.monotonic() + START_SECONDS
        while not (announced.exists() and announced.read_text()):
            if time.monotonic() > deadline:
                raise SetupError("the browser did not start")
            time.sleep(0.1)
        yield "ws://127.0.0.1:{}{}".format(*announced.read_text().split())
    finally:
        os.killpg(browser.pid, signal.SIGKILL)
        browser.wait()


def chromiums_names(socket: str, url: str) -> Named:
    numbers = itertools.count()
    with connect(socket, proxy=None, max_size=None) as link:

        def ask(method: str, params: Json, **session: str) -> Json:
            number = next(numbers)
            link.send(json.dumps({"id": number, "method": method, "params": params, **session}))
            while (message := json.loads(link.recv(120))).get("id") != number:
                pass
            return dict(message["result"])

        tab = next(it for it in ask("Target.getTargets", {})["targetInfos"] if it["url"] == url)
        session = ask("Target.attachToTarget", {"targetId": tab["targetId"], "flatten": True})["sessionId"]
        nodes = ask("Accessibility.getFullAXTree", {}, sessionId=session)["nodes"]
    pairs = ((node["role"]["value"], node.get("name", {}).get("value", "")) for node in nodes if not node["ignored"])
    return tally((SAME_AS.get(role, role), name) for role, name in pairs)


def tally(pairs: Iterator[tuple[str, str]]) -> Named:
    return Counter((role, " ".join(name.split())) for role, name in pairs if role in COMPARED)


def compare(client: Client, socket: str, url: str, examples: int) -> None:
    client.call("browser_navigate", {"url": url})
    time.sleep(DRAWING_SECONDS)
    snapshot = client.call("browser_snapshot", {"maxChars": 10_000_000})
    if snapshot.is_error:
        raise SetupError(snapshot.text)
    ours = tally((node.role, node.name) for node in parse_outline(snapshot.text))
    theirs = chromiums_names(socket, url)
    print(f"{url}: {(ours & theirs).total()} the same")
    for side, only in (("valetkey", ours - theirs), ("Chromium", theirs - ours)):
        print(f"  {only.total()} only in {side}")
        for (role, name), times in only.most_common(examples):
            print(f"    {times:4} {role} {name[:100]!r}")


def usual_pages(stack: contextlib.ExitStack) -> Iterator[str]:
    if not (docs := rust_docs()):
        raise SetupError("the Rust documentation is missing: rustup component add rust-docs")
    root = serve(docs)
    yield from (f"{root}/{path}" for path in DOC_PAGES.values())
    site = Site()
    for case in select_cases([LAB / "cases"], []):
        if case.name.startswith("library-"):
            yield f"{site.bases(stack.enter_context(site.visit(case)))['home']}/{case.path.name}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", nargs="*", metavar="URL", help="on loopback")
    parser.add_argument("--examples", type=int, default=12, metavar="N", help="default: %(default)s")
    arguments = parser.parse_args()
    if not (binary := valetkey_binary()):
        raise SetupError("valetkey was not found: set VALETKEY_BIN")
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        socket = stack.enter_context(running_browser(home / "profile"))
        client = stack.enter_context(Client([binary, "serve", "--cdp-endpoint", socket], home_env(home), str(home)))
        for url in arguments.urls or usual_pages(stack):
            compare(client, socket, url, arguments.examples)


if __name__ == "__main__":
    try:
        main()
    except SetupError as error:
        sys.exit(f"names: {error}")
