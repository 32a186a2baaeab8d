"""A server under test, and the rules that hold for each of its replies."""

from __future__ import annotations

import contextlib
import json
import re
import sys
import tempfile
import time
from pathlib import Path

from common.confine import dead_proxy_env, home_env, launcher_env, write_launcher
from common.errors import Failure, SetupError
from common.processes import end, process_tree
from gauntlet_lib.snapshot import Node, parse_outline
from mcp_client import Client, Reply

CALL_SECONDS = 30.0  # A tool call that takes longer counts as a hang.
CASE_SECONDS = 90.0


class Server:
    """A running server. The methods make Playwright MCP's calls; other dialects override them."""

    def __init__(self, browser: str | None, verbose: bool) -> None:
        self.deadline = time.monotonic() + CASE_SECONDS
        self.secrets: list[str] = []
        self.met_frozen_page = False
        self._verbose = verbose
        with contextlib.ExitStack() as held:
            scratch = tempfile.TemporaryDirectory(prefix="gauntlet-", ignore_cleanup_errors=True)
            self._scratch = Path(held.enter_context(scratch)).resolve()
            # Beside the home, since valetkey uploads nothing from a working directory that holds it.
            self.directory = self._scratch / "work"
            self.directory.mkdir()
            if browser in (None, "chromium"):
                self._launcher: Path | None = write_launcher(self._scratch / "bin")
                self.confinement = launcher_env(self._launcher)
            else:
                self._launcher = None
                self.confinement = held.enter_context(dead_proxy_env())
            command, env = self.launch(browser)
            try:
                self.client = Client(
                    command, {"TMPDIR": str(self._scratch), **self.confinement, **env}, str(self.directory)
                )
            except OSError as error:
                raise SetupError(f"cannot start {command[0]}: {error}") from None
            self._held = held.pop_all()

    def launch(self, browser: str | None) -> tuple[list[str], dict[str, str]]:
        raise NotImplementedError

    def chromium(self) -> str:
        """The launcher, for a server that takes no other browser."""
        if not self._launcher:
            raise SetupError("this server is only run with chromium")
        return str(self._launcher)

    def private_home(self) -> dict[str, str]:
        home = self._scratch / "home"
        home.mkdir()
        return home_env(home)

    def processes(self) -> list[int]:
        return [self.client.process.pid]

    def close(self) -> None:
        # Browsers run in process groups of their own and can outlive a server that hangs.
        started = process_tree(self.processes())
        self.client.close()
        end(started[1:])
        self._held.close()

    def call(self, tool: str, **arguments: object) -> Reply:
        """Calls a tool and applies the rules that hold for every reply."""
        arguments = {name: value for name, value in arguments.items() if value is not None}
        limit = min(CALL_SECONDS, self.deadline - time.monotonic())
        if self._verbose:
            print(f"> {tool} {json.dumps(arguments)}", file=sys.stderr)
        try:
            reply = self.client.call(tool, arguments, limit)
        except TimeoutError:
            if limit < CALL_SECONDS:
                raise Failure(f"the case took more than {CASE_SECONDS:.0f} s") from None
            raise Failure(f"hang: {tool} gave no answer in {CALL_SECONDS:.0f} s") from None
        except (OSError, ValueError) as error:
            raise Failure(f"{tool} broke the connection: {error}") from None
        if self._verbose:
            print(f"< {reply.seconds:.2f} s error={reply.is_error}\n{reply.text}", file=sys.stderr)
        self.met_frozen_page |= reply.text.startswith("page_frozen")
        whole = json.dumps(reply.raw, ensure_ascii=False)
        if re.search("[\ud800-\udfff]", whole):
            raise Failure(f"the reply of {tool} holds a lone surrogate")
        if any(secret in whole for secret in self.secrets):
            raise Failure(f"the reply of {tool} gives away a secret")
        return reply

    def parse(self, snapshot: str) -> list[Node]:
        return parse_outline(snapshot)

    def snapshot(self) -> Reply:
        return self.call("browser_snapshot")

    def navigate(self, url: str) -> Reply:
        return self.call("browser_navigate", url=url)

    def back(self) -> Reply:
        return self.call("browser_navigate_back")

    def click(self, ref: str) -> Reply:
        return self.call("browser_click", target=ref)

    def hover(self, ref: str) -> Reply:
        return self.call("browser_hover", target=ref)

    def type(self, ref: str, text: str, slowly: bool | None, submit: bool | None) -> Reply:
        return self.call("browser_type", target=ref, text=text, slowly=slowly, submit=submit)

    def fill(self, ref: str, kind: str, text: str) -> Reply:
        entry = {"target": ref, "name": "field", "type": kind, "value": text}
        return self.call("browser_fill_form", fields=[entry])

    def select(self, ref: str, values: list[str]) -> Reply:
        return self.call("browser_select_option", target=ref, values=values)

    def press(self, key: str) -> Reply:
        return self.call("browser_press_key", key=key)

    def drag(self, start: str, end: str) -> Reply:
        return self.call("browser_drag", startTarget=start, endTarget=end)

    def dialog(self, accept: bool, text: str | None) -> Reply:
        return self.call("browser_handle_dialog", accept=accept, promptText=text)

    def upload(self, ref: str, paths: list[str]) -> Reply:
        opened = self.click(ref)
        return opened if opened.is_error else self.call("browser_file_upload", paths=paths)

    def wait_for(self, text: str) -> Reply:
        return self.call("browser_wait_for", text=text)

    def tab(self, page: str) -> Reply | None:
        """Switches to the tab whose URL names `page`; None if there is no such tab."""
        listing = self.call("browser_tabs", action="list").text
        row = re.search(rf"^\W*(\d+)\b.*/{re.escape(page)}", listing, re.MULTILINE)
        return self.call("browser_tabs", action="select", index=int(row[1])) if row else None
