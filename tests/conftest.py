import contextlib

import pytest

pytest.register_assert_rewrite("harness")

from harness.machine import Machine  # noqa: E402
from harness.site import Site  # noqa: E402


@pytest.fixture
def site():
    with contextlib.closing(Site()) as started:
        yield started


@pytest.fixture
def machine():
    with contextlib.closing(Machine()) as started:
        yield started


@pytest.fixture(params=["isolated", "extension"])
def route(request):
    return request.param


@pytest.fixture(scope="session", params=["isolated", "extension"])
def shared(request):
    """One server for the tests that need nothing but the usual policy."""
    with contextlib.closing(Machine()) as machine:
        agent = machine.start(request.param)
        agent.machine = machine
        agent.ok("tabs", action="list")
        yield agent


@pytest.fixture
def agent(shared):
    shared.output.clear()
    yield shared
    while "Closed" in shared.ok("close"):
        pass
