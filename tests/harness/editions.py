"""Chromium with an altered copy of the extension's folder."""

import json
import shutil
from pathlib import Path

from .machine import UserBrowser


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def safari_folder(machine):
    return Path(machine.run("extension", "--browser", "safari").stdout.removesuffix("\n"))


def _copy(machine, folder, **changes):
    copy = shutil.copytree(folder, machine.root / "altered")
    (copy / "manifest.json").write_text(json.dumps(manifest_of(folder) | changes))
    return copy


def open_without_websocket(machine):
    policy = {"extension_pages": "script-src 'self'; connect-src 'self' http://127.0.0.1:*"}
    folder = _copy(machine, machine.extension(), content_security_policy=policy)
    machine.browser = UserBrowser(machine, "about:blank", [folder], headed=False)
    return machine.browser


def open_as_safari(machine):
    """Safari's folder, with the two things that Chromium needs: a service worker, and the key to its Origin."""
    safari = safari_folder(machine)
    [script] = manifest_of(safari)["background"]["scripts"]
    background = {"service_worker": script, "type": "module"}
    folder = _copy(machine, safari, background=background, key=manifest_of(machine.extension())["key"])
    shutil.copy(Path(__file__).with_name("as_safari.js"), folder)
    (folder / script).write_text(f'import "./as_safari.js";\n{(safari / script).read_text()}')
    # A click by script opens no tab until the user allows pop-ups.
    machine.launcher.write_text(machine.launcher.read_text().replace('"$@"', '--disable-popup-blocking "$@"'))
    machine.browser = UserBrowser(machine, "about:blank", [folder], headed=False)
    return machine.browser
