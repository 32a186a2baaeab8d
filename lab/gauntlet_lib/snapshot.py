"""Reads snapshots and finds elements in them."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from common.errors import SetupError

QUOTED = r'"(?:[^"\\]|\\.)*"'


@dataclass
class Node:
    """One line of a snapshot. An element that is marked as unusable has no ref."""

    depth: int
    role: str
    name: str
    text: str
    ref: str | None


def unquote(text: str) -> str:
    if re.fullmatch(QUOTED, text):
        try:
            text = json.loads(text)
        except ValueError:
            text = text[1:-1]
    return " ".join(text.split())


def parse_outline(snapshot: str) -> list[Node]:
    """Reads lines like `- button "Save" [ref=e12]: text` and skips everything else."""
    nodes = []
    for indent, line in re.findall(r"^( *)- (.*)$", snapshot, re.MULTILINE):
        if yaml_key := re.match(r"'((?:[^']|'')*)'(.*)", line):
            line = yaml_key[1].replace("''", "'") + yaml_key[2]
        parts = re.match(rf"([\w-]+)(?: ({QUOTED}))?((?:\[[^\]]*\]|[^:])*)(?:: ?(.*))?", line)
        if parts:
            role, name, flags, text = parts.groups("")
            marked = re.search(r"\bref=([^\],\s]+)", flags)
            ref = marked[1] if marked and not re.search(r"\b(disabled|inert)\b", flags) else None
            nodes.append(Node(len(indent), role, unquote(name), unquote(text), ref))
    return nodes


def find(nodes: list[Node], query: str, nth: int = 0) -> str | None:
    """Returns the ref that a reader of the snapshot would pick for `role "name"` or `"text"`."""
    parts = re.fullmatch(r'(?:([\w|]+) )?"(.*)"', query)
    if not parts:
        raise SetupError(f"bad element query: {query}")
    roles, wanted = parts[1].split("|") if parts[1] else [], parts[2]

    def content(index: int) -> str:
        words = [nodes[index].name, nodes[index].text]
        for node in nodes[index + 1 :] if roles else []:
            if node.depth <= nodes[index].depth:
                break
            words += [node.name, node.text]
        return " ".join(filter(None, words))

    def enclosing_ref(index: int) -> str | None:
        depth = nodes[index].depth
        for node in reversed(nodes[:index]):
            if node.depth < depth:
                if node.ref:
                    return node.ref
                depth = node.depth
        return None

    pool = [i for i, node in enumerate(nodes) if not roles or node.role in roles]
    exact = [i for i in pool if wanted in (nodes[i].name, nodes[i].text)]
    loose = [i for i in pool if wanted in content(i)]
    for refs in (
        [nodes[i].ref for i in exact],
        [nodes[i].ref for i in loose],
        [] if roles else [enclosing_ref(i) for i in exact or loose],
    ):
        if found := [ref for ref in refs if ref]:
            return found[nth] if nth < len(found) else None
    return None
