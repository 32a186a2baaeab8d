"""The WebKit behind the stand-in's tabs: one MiniBrowser window for each."""

import base64
import contextlib
import glob
import http.client
import json
import os
import secrets
import select
import signal
import socket
import subprocess
import threading
import time

PATIENCE = 1.5


class Refused(Exception):
    """One of WebDriver's errors: its code and its message."""


class Stuck(Exception):
    """The page does not answer."""


def free_port():
    while True:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", 20_000 + secrets.randbelow(12_000)))
            return probe.getsockname()[1]


class Engine:
    def __init__(self, folder, env):
        ours, theirs = os.pipe()
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        screen = ["Xvfb", "-displayfd", str(theirs), "-screen", "0", "1920x1200x24", "-nolisten", "tcp"]
        self._screen = subprocess.Popen(screen, pass_fds=[theirs], **quiet)
        os.close(theirs)
        with os.fdopen(ours) as display:
            env = env | {"DISPLAY": f":{display.readline().strip()}", "HOME": str(folder), "NO_AT_BRIDGE": "1"}
        env |= {"DBUS_SESSION_BUS_ADDRESS": "disabled:", "LC_ALL": "C", "WEBKIT_SKIA_ENABLE_CPU_RENDERING": "1"}
        self._port, self._session = free_port(), ""
        driver = ["WebKitWebDriver", "--host=127.0.0.1", f"--port={self._port}"]
        self._driver = subprocess.Popen(driver, env=env, start_new_session=True, **quiet)
        self._turn, self._current, self._unanswered = threading.RLock(), None, {}
        for _ in range(1000):
            with contextlib.suppress(ConnectionError):
                self._send("GET", "/status")
                break
            time.sleep(0.02)
        (binary,) = glob.glob("/usr/lib/*/webkit2gtk-4.1/MiniBrowser")
        arguments = ["--automation", "--javascript-can-open-windows-automatically=true"]
        wanted = {"unhandledPromptBehavior": "ignore", "pageLoadStrategy": "none"}
        wanted["webkitgtk:browserOptions"] = {"binary": binary, "args": arguments}
        begun = self._send("POST", "/session", {"capabilities": {"alwaysMatch": wanted}})
        self._session = f"/session/{begun['sessionId']}"
        # The session ends with its last window, so this one is never a tab.
        self.anchor = self._current = self._send("GET", "/window")

    def _begin(self, method, path, body=None):
        link = http.client.HTTPConnection("127.0.0.1", self._port, timeout=60)
        link.request(method, self._session + path, None if body is None else json.dumps(body))
        return link

    def _finish(self, link):
        with contextlib.closing(link):
            response = link.getresponse()
            value = json.loads(response.read())["value"]
        if response.status != 200:
            raise Refused(value["error"], value["message"])
        return value

    def _send(self, method, path, body=None):
        return self._finish(self._begin(method, path, body))

    def _is_stuck(self, handle):
        link = self._unanswered.get(handle)
        if link and select.select([link.sock], [], [], 0)[0]:
            self._unanswered.pop(handle)
            self._current = None
        return handle in self._unanswered

    def command(self, handle, method, path, body=None, gives_up=lambda: True):
        """Waits for a busy page until `gives_up`, without holding up the other windows."""
        while True:
            with self._turn:
                if any(not self._is_stuck(other) for other in list(self._unanswered)):
                    self._current = None
                if self._current != handle and handle not in self._unanswered:
                    link = self._begin("POST", "/window", {"handle": handle})
                    if select.select([link.sock], [], [], PATIENCE)[0]:
                        self._finish(link)
                        self._current = handle
                    else:
                        self._unanswered[handle], self._current = link, None
                if self._current == handle:
                    link = self._begin(method, path, body)
                    select.select([link.sock], [], [], PATIENCE)
                    break
            if gives_up():
                raise Stuck
            time.sleep(0.05)
        while not select.select([link.sock], [], [], 0.05)[0]:
            if gives_up():
                self._unanswered[handle] = link
                raise Stuck
        return self._finish(link)

    def script(self, handle, source, **options):
        return self.command(handle, "POST", "/execute/sync", {"script": source, "args": []}, **options)

    def handles(self):
        return [handle for handle in self._send("GET", "/window/handles") if handle != self.anchor]

    def new_window(self):
        return self.command(self.anchor, "POST", "/window/new", {"type": "window"}, lambda: False)["handle"]

    def picture(self, handle):
        return base64.b64decode(self.command(handle, "GET", "/screenshot", gives_up=lambda: False))

    def close(self):
        os.killpg(self._driver.pid, signal.SIGKILL)
        self._screen.terminate()
        for process in (self._driver, self._screen):
            process.wait()
