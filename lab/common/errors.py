"""The two ways in which a run goes wrong."""

from __future__ import annotations


class Failure(Exception):
    """The server did not do what was asked of it."""


class SetupError(Exception):
    """The run cannot take place at all, so it says nothing about the server."""
