"""The config file, through `policy check`. No address here is ever contacted."""

import json

import pytest

EXAMPLE = """version = 1
default = "ask"
my_tabs = "ask"
[sites]
"localhost:3000" = "full"
"github.com" = "read"
"github.com/acme/**" = "ask"
"mail.example.com" = { level = "read", private = true }
"*.mybank.example" = { level = "deny", locked = true }
"HTTPS://Shop.Example/" = "full"
"bücher.example" = "deny"
[tools]
on = ["codes"]
off = ["script"]
[gate]
mode = "rules"
[files]
upload = ["~/Documents/forms"]
download = "~/Downloads"
[bridge]
port = 17654
"""


def check(machine, url):
    done = machine.run("policy", "check", url, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "saved", [EXAMPLE, "\ufeff" + EXAMPLE, EXAMPLE.replace("\n", "\r\n")], ids=["lf", "bom", "crlf"]
)
def test_a_check_names_the_level_and_its_rule(machine, saved):
    (machine.home / "config.toml").write_bytes(saved.encode())
    for url, level, rule in [
        ("https://github.com/rust-lang", "read", "github.com"),
        ("github.com/acme/site", "ask", "github.com/acme/**"),
        ("http://localhost:3000/", "full", "localhost:3000"),
        ("http://localhost:3001/", "ask", "default"),
        ("https://www.mybank.example/", "deny", "*.mybank.example"),
        ("https://shop.example/cart", "full", "HTTPS://Shop.Example/"),
        ("https://xn--bcher-kva.example/", "deny", "bücher.example"),
    ]:
        assert check(machine, url) == {"level": level, "rule": rule}
    assert machine.run("policy", "check", "mail.example.com").stdout == "read, private (rule: mail.example.com)\n"


def test_without_a_file_everything_asks(machine):
    (machine.home / "config.toml").unlink()
    assert check(machine, "https://example.com/") == {"level": "ask", "rule": "default"}
    assert "bad_url" in machine.run("policy", "check", "file:///etc/passwd").stderr


def test_the_file_is_found_under_home_and_nowhere_else(machine):
    del machine.env["VALETKEY_HOME"]
    machine.env["XDG_CONFIG_HOME"] = str(machine.root / "xdg")
    for folder, level in [(".config", "read"), ("xdg", "full")]:
        (machine.root / folder / "valetkey").mkdir(parents=True)
        (machine.root / folder / "valetkey/config.toml").write_text(f'default = "{level}"')
    assert check(machine, "https://example.com/")["level"] == "read"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('version = 1\ndefualt = "full"', ["line 2", "`defualt`", "did you mean `default`"]),
        ('[sites]\n\n"a.example" = "ful"', ["line 3", "a.example", "did you mean `full`"]),
        ('[sites]\n"a.example" = { level = "read", privat = true }', ["line 2", "did you mean `private`"]),
        ('[sites]\na.example = "read"', ["line 2", "quotes"]),
        ('[sites]\n"a*.example" = "full"', ["line 2", "a*.example", "locked"]),
        ('[sites]\n"a.example:http" = "full"', ["line 2", "port"]),
        ('[sites]\n"a.example" = "read"\n"a.example" = "full"', ["line 3", "a.example", "duplicate"]),
        ('[sites]\n"a.example" = "read"\ndefault = "deny"', ["line 3", "`default`", "above"]),
        ('default =\xa0"full"', ["line 1", "no-break space"]),
        ("default = full", ["line 1", "`default`"]),
        ("[bridge]\nport = 70000", ["line 2", "bridge.port"]),
        ("version = 2", ["line 1", "`version`", "upgrade"]),
        ("#" * 2_000_000, ["1 MB"]),
        ("[sites]\n" + "".join(f'"{n}.example" = "read"\n' for n in range(10_001)), ["10,000 rules"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_broken_file_is_named_with_its_line_and_key(machine, text, words):
    (machine.home / "config.toml").write_text(text)
    done = machine.run("policy", "check", "https://example.com/")
    assert (done.returncode, done.stdout) == (1, "")
    for word in [str(machine.home / "config.toml"), *words]:
        assert word in done.stderr


def test_a_broken_file_allows_nothing(machine, route, site):
    if route == "extension":
        machine.open_browser()
    agent = machine.start(route, '[sites]\n"full.test" = "ful"')
    assert agent.tools()
    assert "line 3" in agent.fails("bad_config", "navigate", url=site.page("<p>Never"))
    assert site.requests == []
