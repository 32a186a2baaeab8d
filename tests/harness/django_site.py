"""Django's admin, as it comes from PyPI, with a database that the tests can read."""

import contextlib
import socket
import sqlite3
import subprocess
import sys

from .client import eventually
from .machine import free_port

PASSWORD = "made-up-admin-word"
SEED = f"""
from django.contrib.auth.models import Group, User
User.objects.create_superuser('admin', '', '{PASSWORD}')
User.objects.bulk_create(User(username=f'user{{n:03}}', email=f'user{{n:03}}@old.test') for n in range(150))
Group.objects.create(name='Editors')
"""


class DjangoSite:
    def __init__(self, machine):
        self.folder = machine.root / "django"
        self.folder.mkdir()
        manage = [sys.executable, "manage.py"]
        for command in (
            [sys.executable, "-m", "django", "startproject", "shop", "."],
            [*manage, "migrate"],
            [*manage, "shell", "-c", SEED],
        ):
            subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/admin/"
        machine.spawn([*manage, "runserver", "--noreload", str(port)], cwd=self.folder)

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        eventually(listens, 30)

    def log_in(self, browser):
        """As the user would have, before any agent came. Returns their tab."""
        tab = browser.open_tab(self.url)
        fill = f"id_username.value = 'admin'; id_password.value = '{PASSWORD}'; id_password.form.submit()"
        browser.evaluate(tab, fill)
        eventually(lambda: "Site administration" in (browser.evaluate(tab, "document.title") or ""))
        return tab

    def dump(self):
        with contextlib.closing(sqlite3.connect(self.folder / "db.sqlite3")) as database:
            return list(database.iterdump())

    def user(self, name):
        with contextlib.closing(sqlite3.connect(self.folder / "db.sqlite3")) as database:
            return database.execute("select email, is_staff from auth_user where username = ?", [name]).fetchone()
