"""Finds valetkey, the peer servers and the page libraries."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

LAB = Path(__file__).resolve().parent.parent
PEERS_DIR = Path(os.environ.get("PEERS_DIR") or LAB).resolve()
NODE_MODULES = PEERS_DIR / "node_modules"

# Peers otherwise call their makers on start-up.
DEVTOOLS_OFFLINE_FLAGS = ("--no-usage-statistics", "--no-performance-crux")
DEVTOOLS_OFFLINE_ENV = {"CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1", "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1"}
AGENT_BROWSER_OFFLINE_ENV = {"AGENT_BROWSER_NO_VERSION_CHECK": "1"}


def peer_file(relative: str) -> Path | None:
    path = NODE_MODULES / relative
    return path if path.exists() else None


def valetkey_binary() -> str | None:
    """An absolute path, because servers run in a scratch folder."""
    binary = shutil.which(os.environ.get("VALETKEY_BIN", "valetkey"))
    return os.path.abspath(binary) if binary else None


def isolated_command(binary: str) -> list[str]:
    return [binary, "serve", "--backend", "isolated", "--headless"]


def extension_command(binary: str) -> list[str]:
    return [sys.executable, str(LAB / "with_extension.py"), binary]
