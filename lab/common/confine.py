"""Keeps browsers on loopback and their files out of the real home."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import socket
from collections.abc import Iterator
from pathlib import Path

from common.errors import SetupError

CHROMIUM_FLAGS = (
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP *.test 127.0.0.1,MAP * ~NOTFOUND,EXCLUDE 127.0.0.1,EXCLUDE localhost",
    "--no-proxy-server",  # A proxy resolves names itself, past the rules above.
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
)


def chromium_command() -> list[str]:
    binary = shutil.which(os.environ.get("CHROME_BIN", "chromium"))
    if not binary:
        raise SetupError("no browser found: install chromium or set CHROME_BIN")
    return [os.path.abspath(binary), *CHROMIUM_FLAGS]


def write_launcher(folder: Path) -> Path:
    """Writes a `chromium` that adds the flags, so that they hold whichever server starts it."""
    command = chromium_command()
    folder.mkdir()
    launcher = folder / "chromium"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    launcher.chmod(0o755)
    (folder / "google-chrome").symlink_to(launcher)
    return launcher


def launcher_env(launcher: Path) -> dict[str, str]:
    return {"PATH": f"{launcher.parent}{os.pathsep}{os.environ['PATH']}"}


def home_env(home: Path) -> dict[str, str]:
    """Covers the variables that would otherwise lead back to the user's own files."""
    return {
        "HOME": str(home),
        "VALETKEY_HOME": str(home / ".valetkey"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
    }


@contextlib.contextmanager
def dead_proxy_env() -> Iterator[dict[str, str]]:
    """For browsers without resolver rules: sends all but loopback to a port that is held and never listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{held.getsockname()[1]}"
        env = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
        yield env | {name.upper(): value for name, value in env.items()}
