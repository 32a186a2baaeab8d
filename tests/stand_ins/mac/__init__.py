"""A Mac as its Apple Events show it, with WebKitGTK behind Safari's tabs."""

from .system import Mac

__all__ = ["Mac"]
