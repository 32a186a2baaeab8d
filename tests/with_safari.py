#!/usr/bin/env python3
"""Runs `BINARY serve --backend safari` on a stand-in Mac that allows loopback pages, for the gauntlet."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from stand_ins.mac import Mac

signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
with tempfile.TemporaryDirectory(prefix="vk-", ignore_cleanup_errors=True) as name:
    folder = Path(name)
    (folder / "config.toml").write_text('version = 1\n[sites]\n"127.0.0.1" = "full"\n"localhost" = "full"\n')
    with contextlib.closing(Mac(folder, dict(os.environ))) as mac:
        env = {**os.environ, **mac.env, "VALETKEY_HOME": name}
        sys.exit(subprocess.call([sys.argv[1], "serve", "--backend", "safari"], env=env))
