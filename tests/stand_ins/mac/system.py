"""The rest of macOS: permissions, the real pointer and keyboard, and the screen."""

import contextlib
import io
import json
import select
import socketserver
import threading
import time
from pathlib import Path

from PIL import Image

from .engine import Engine, Refused, Stuck
from .safari import AppleError, Safari

PROGRAMS = Path(__file__).parent
TOOLBAR_COLOUR, OTHER_APP_COLOUR = (255, 0, 255), (0, 255, 255)
KEYS = {36: "\ue006", 48: "\ue004", 51: "\ue003", 53: "\ue00c", 123: "\ue012", 124: "\ue014", 125: "\ue015"}
HELD = {"shift down": "\ue008", "command down": "\ue009"}
MOUSE = {1: ("pointerDown", 0), 2: ("pointerUp", 0), 3: ("pointerDown", 2), 4: ("pointerUp", 2)}


class Mac(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, folder, env):
        """`env` is the browser's, and has to keep it on loopback."""
        super().__init__(str(folder / "mac"), Link)
        self.safari = Safari(Engine(folder, env))
        self.env = {"STAND_IN_MAC": self.server_address, "PATH": f"{PROGRAMS}:{env['PATH']}"}
        # What AEDeterminePermissionToAutomateTarget answers.
        self.automation = {"Safari": 0, "System Events": 0}
        self.may_post_events = self.may_capture = self.captures_windows = True
        self.default_browser = "com.apple.Safari"
        # A window of another app that stays above Safari's, as left, top, right and bottom.
        self.cover = None
        # The next Apple Event fails with this number.
        self.next_error = None
        self.probe_hangs = False
        self.pixels_to_a_point = 1
        self.prompts, self.events, self.processes, self.real_input, self.stray_input = 0, [], [], [], []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.shutdown()
        self.socket.close()
        self.safari.engine.close()

    def handle_error(self, request, client_address):
        with contextlib.suppress(OSError, ValueError):
            raise

    def answer(self, app, verb, path, args, is_abandoned):
        if not app:
            return getattr(self, f"_{path[0]}")(*args)
        if path == ["running"]:
            return self.safari.is_running
        self.events.append(".".join(step for step in path if isinstance(step, str)))
        self.prompts += self.automation[app] == -1744
        if number := self.next_error or self.automation[app]:
            self.next_error = None
            raise AppleError(number)
        if app == "Safari":
            return self.safari.event(verb, path, args, is_abandoned)
        return self._keys(args[0] if path == ["keystroke"] else KEYS[args[0]], args[1]["using"])

    def _delay(self, seconds):
        time.sleep(seconds)

    def _defaultBrowser(self):
        return self.default_browser

    def _CGPreflightPostEventAccess(self):
        return self.may_post_events

    def _CGPreflightScreenCaptureAccess(self):
        return self.may_capture

    def _AEDeterminePermissionToAutomateTarget(self, bundle, _class, _id, asks):
        self.prompts += bool(asks)
        time.sleep(60 if self.probe_hangs else 0)
        app = {"com.apple.Safari": "Safari", "com.apple.systemevents": "System Events"}[bundle]
        return self.automation[app] if app != "Safari" or self.safari.is_running else -600

    def _act(self, kind, actions):
        """Real input reaches only the selected tab of the window in front."""
        source = {"type": kind, "id": kind, "actions": actions}
        with contextlib.suppress(Refused, Stuck):
            handle = self.safari.windows[0].current.handle
            self.safari.engine.command(handle, "POST", "/actions", {"actions": [source]})

    def _keys(self, text, using):
        if not self.may_post_events:
            raise AppleError(1002)
        (self.real_input if self.safari.is_frontmost else self.stray_input).append(text)
        if self.safari.is_frontmost:
            strokes = [(kind, sign) for sign in text for kind in ("keyDown", "keyUp")]
            strokes = [("keyDown", HELD[it]) for it in using] + strokes + [("keyUp", HELD[it]) for it in using]
            self._act("key", [{"type": kind, "value": sign} for kind, sign in strokes])

    def _CGEventPost(self, tap, event):
        if not self.may_post_events or tap != 0:
            return
        safari, press = self.safari, MOUSE.get(event["type"])
        bounds = safari.windows[0].bounds
        x = (event["x"] - bounds["x"] - safari.sidebar) / safari.zoom
        y = (event["y"] - bounds["y"] - safari.toolbars) / safari.zoom
        width, height = safari.windows[0].current.size
        left, top, right, bottom = self.cover or (0, 0, 0, 0)
        is_covered = left <= event["x"] < right and top <= event["y"] < bottom
        if not (safari.is_frontmost and 0 <= x < width and 0 <= y < height) or is_covered:
            self.stray_input.extend([press] if press else [])
        elif not press:
            self._act("pointer", [{"type": "pointerMove", "x": int(x), "y": int(y), "duration": 0}])
        elif event["field1"] > 0:
            self.real_input.append(press)
            self._act("pointer", [{"type": press[0], "button": press[1]}])

    def _picture_of(self, window):
        """With its toolbars, and whichever tab is selected."""
        safari, bounds = self.safari, window.bounds
        whole = Image.new("RGB", (bounds["width"], bounds["height"]), TOOLBAR_COLOUR)
        page = Image.open(io.BytesIO(safari.engine.picture(window.current.handle)))
        room = (bounds["width"] - safari.sidebar, bounds["height"] - safari.toolbars)
        whole.paste(page.resize(room), (safari.sidebar, safari.toolbars))
        return whole

    def _screencapture(self, *arguments):
        *_, choice, file = arguments
        if choice.startswith("-l"):
            window = next((it for it in self.safari.windows if it.id == int(choice[2:])), None)
            picture = self.captures_windows and window and self._picture_of(window)
        else:
            x, y, width, height = map(int, choice.removeprefix("-R").split(","))
            screen = Image.new("RGB", (1920, 1200), OTHER_APP_COLOUR)
            if self.safari.is_frontmost:
                front = self.safari.windows[0]
                screen.paste(self._picture_of(front), (front.bounds["x"], front.bounds["y"]))
            picture = screen.crop((x, y, x + width, y + height))
        if picture and self.may_capture:
            size = (picture.width * self.pixels_to_a_point, picture.height * self.pixels_to_a_point)
            picture.resize(size, Image.Resampling.NEAREST).save(file, "PNG", compress_level=1)
            return True
        return False


class Link(socketserver.StreamRequestHandler):
    def handle(self):
        def is_abandoned():
            return bool(select.select([self.connection], [], [], 0)[0])

        for line in self.rfile:
            message = json.loads(line)
            if "started" in message:
                self.server.processes.append(message["started"])
                continue
            try:
                event = (message["app"], message["verb"], message["path"], message.get("args", []))
                answer = {"value": self.server.answer(*event, is_abandoned)}
            except AppleError as error:
                answer = {"error": {"errorNumber": error.args[0]}}
            self.wfile.write(json.dumps(answer).encode() + b"\n")
