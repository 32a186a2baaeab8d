"""The socket admits the paired extension only, and the extension obeys its paired server only."""

import base64
import hashlib
import hmac
import json
import socket
import stat
import threading

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from websockets.sync.server import serve

from harness.client import eventually


class Pairing:
    def __init__(self, machine):
        self.port, self.folder = machine.port, machine.extension()
        self.key = json.loads((self.folder / "pairing.json").read_text())["key"]
        public = base64.b64decode(json.loads((self.folder / "manifest.json").read_text())["key"])
        digits = hashlib.sha256(public).hexdigest()[:32]
        self.origin = "chrome-extension://" + digits.translate(str.maketrans("0123456789abcdef", "abcdefghijklmnop"))

    def proof(self, speaker, extension_nonce, server_nonce, key=None):
        statement = f"valetkey {speaker} {self.port} {extension_nonce} {server_nonce}"
        return hmac.new(bytes.fromhex(key or self.key), statement.encode(), "sha256").hexdigest()

    def dial(self, origin, host="127.0.0.1"):
        def reach():
            probe = socket.socket()
            return probe if probe.connect_ex(("127.0.0.1", self.port)) == 0 else probe.close()

        return connect(f"ws://{host}:{self.port}/", sock=eventually(reach), origin=origin)


def test_the_folder_is_all_that_is_printed_and_is_the_owners_alone(machine):
    done = machine.run("extension")
    assert (done.stdout, done.stderr) == (f"{machine.home / 'extension'}\n", "")
    pairing = Pairing(machine)
    assert pairing.key == Pairing(machine).key
    for path in (pairing.folder, pairing.folder / "pairing.json", machine.home / "pairing.json"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_page_cannot_read_the_key(machine, site):
    pairing = Pairing(machine)
    agent = machine.start("extension")
    script = f"fetch('{pairing.origin}/pairing.json').then(r => r.text()).then(report, () => report('refused'))"
    agent.open(site.page(f"<script>{script}</script>"))
    site.expect("refused")
    assert pairing.key in machine.browser.in_extension("fetch('pairing.json').then(r => r.text())")


def test_a_wrong_origin_or_host_is_turned_away(machine):
    pairing = Pairing(machine)
    machine.serve("--backend", "extension")
    strangers = [
        (origin, "127.0.0.1") for origin in (None, "http://127.0.0.1", "null", "chrome-extension://" + "a" * 32)
    ]
    for origin, host in [*strangers, (pairing.origin, "rebound.test")]:
        with pytest.raises(InvalidStatus, match="403"):
            pairing.dial(origin, host)
    with pairing.dial(pairing.origin) as admitted:
        assert admitted.response.status_code == 101


def test_only_a_fresh_proof_of_the_key_is_given_commands(machine):
    pairing = Pairing(machine)
    agent = machine.serve("--backend", "extension")
    agent.begin("tabs", action="list")
    seen = []

    def first_command(prove):
        with pairing.dial(pairing.origin) as link:
            link.send(json.dumps({"nonce": "ours"}))
            seen.append(json.loads(link.recv(5)))
            link.send(json.dumps({"proof": prove(seen[-1]), "protocol": 1, "browser": "Mock", "run": "1"}))
            return json.loads(link.recv(5))["method"]

    for forge in (
        lambda hello: pairing.proof("extension", "ours", hello["nonce"], key="00" * 32),
        lambda hello: hello["proof"],
        lambda _: pairing.proof("extension", "ours", seen[0]["nonce"]),
        lambda _: "",
    ):
        with pytest.raises(ConnectionClosed):
            first_command(forge)
    assert first_command(lambda hello: pairing.proof("extension", "ours", hello["nonce"])) == "Tabs.list"
    assert pairing.key not in json.dumps(seen)


@pytest.mark.parametrize("has_key", [False, True])
def test_the_extension_obeys_only_a_server_with_the_key(machine, has_key):
    pairing, heard, finished = Pairing(machine), [], threading.Event()

    def pretend(link):
        try:
            nonce = json.loads(link.recv(5))["nonce"]
            proof = pairing.proof("server", nonce, "theirs", None if has_key else "00" * 32)
            link.send(json.dumps({"nonce": "theirs", "proof": proof}))
            for _ in range(2):
                heard.append(link.recv(3))
                link.send(json.dumps({"id": 1, "method": "Tabs.list", "params": {}}))
        except (ConnectionClosed, TimeoutError):
            pass
        finished.set()

    class AnswersProbes(socket.socket):
        def accept(self):
            while True:
                peer, address = super().accept()
                if peer.recv(1, socket.MSG_PEEK) != b"P":
                    return peer, address
                with peer:
                    peer.recv(4096)
                    peer.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")

    listener = AnswersProbes(fileno=socket.create_server(("127.0.0.1", machine.port)).detach())
    with serve(pretend, sock=listener) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        machine.open_browser()
        assert finished.wait(30)
    assert ("tabs" in "".join(heard)) == has_key
    assert bool(heard) == has_key and pairing.key not in "".join(heard)
