"""The parts of gauntlet.py."""
