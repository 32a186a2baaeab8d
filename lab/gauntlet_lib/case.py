"""Loads and validates cases."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from common.errors import SetupError
from common.installed import (
    NODE_MODULES,
)
from mcp_client import Json

HEADER = re.compile(r"<!--case\n(.*?)\n-->\n", re.DOTALL)
CASE_KEYS = {"why", "steps", "expect", "expect_refused", "secrets", "headers", "endless", "files"}
VERBS = {
    *("back", "click", "dialog", "drag", "fill", "hover", "navigate", "press", "select", "tab", "type", "upload"),
    *("absent", "note", "see", "signal", "snapshot", "wait_for"),
}
OPTIONS = {
    "as",
    "at_once",
    "key",
    "kind",
    "nth",
    "refusal",
    "says",
    "slowly",
    "submit",
    "text",
    "to",
    "until",
    "values",
}


@dataclass(frozen=True)
class Case:
    """A page and the steps and oracle in its header comment."""

    path: Path
    spec: Json

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def steps(self) -> list[Json]:
        return list(self.spec["steps"])


def verb_of(step: Json) -> str:
    (verb,) = VERBS & step.keys()
    return verb


def load_cases(directory: Path) -> Iterator[Case]:
    for path in sorted(directory.glob("*.html")):
        header = HEADER.search(path.read_text(encoding="utf-8"))
        if not header:
            continue
        try:
            spec = tomllib.loads(header[1])
        except tomllib.TOMLDecodeError as error:
            raise SetupError(f"{path.name}: {error}") from None
        steps = spec.get("steps", [])
        unknown = (spec.keys() - CASE_KEYS) | ({k for s in steps for k in s} - VERBS - OPTIONS)
        if unknown:
            raise SetupError(f"{path.name}: unknown keys {sorted(unknown)}")
        if any(len(VERBS & step.keys()) != 1 for step in steps):
            raise SetupError(f"{path.name}: every step needs exactly one verb")
        if sum(bool(step.get("key")) for step in steps) != 1:
            raise SetupError(f"{path.name}: exactly one step must be the key step")
        if not spec.keys() & {"expect", "expect_refused"}:
            raise SetupError(f"{path.name}: no oracle")
        yield Case(path, spec)


def check_libraries(case: Case) -> None:
    for library in re.findall(r'"_lib/([^"]+)"', case.path.read_text(encoding="utf-8")):
        if not (NODE_MODULES / library).is_file():
            raise SetupError(f"{case.name} needs {library}: install package.json in PEERS_DIR")


def select_cases(directories: list[Path], only: list[str]) -> list[Case]:
    cases = [case for directory in directories for case in load_cases(directory.resolve())]
    if missing := set(only) - {case.name for case in cases}:
        raise SetupError(f"no such case: {', '.join(sorted(missing))}")
    cases = [case for case in cases if not only or case.name in only]
    if not cases:
        raise SetupError("no cases found")
    for case in cases:
        check_libraries(case)
    return cases
