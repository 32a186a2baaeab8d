"""`policy set`, `show` and `forget`. No address here is ever contacted."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

COMMENTED = """# My rules
version = 1
default = "ask"  # for now

[sites]
# Work
"HTTPS://Shop.Example/" = "read"  # until May
"mail.example" = { level = "read", private = true }  # letters

[sites."long.example"]
level = "ask"  # spelt out

# Folders
[files]
download = "~/Downloads"
"""


def check(machine, url):
    return machine.run("policy", "check", url).stdout.split(" (")[0]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["lf", "windows"])
def test_set_changes_one_value_and_keeps_the_rest(machine, saved):
    file = machine.home / "config.toml"
    file.write_bytes(saved(COMMENTED).encode())
    for arguments in (
        "https://shop.example FULL",
        "mail.example ask --get-only",
        "long.example deny",
        "*.bücher.example read --locked --private=false",
        "default read",
    ):
        assert machine.run("policy", "set", *arguments.split()).returncode == 0
    added = '"*.bücher.example" = { level = "read", private = false, locked = true }\n'
    expected = (
        COMMENTED.replace('"read"  # until', '"full"  # until')
        .replace(
            '"read", private = true }  # letters\n', f'"ask", private = true, get_only = true }}  # letters\n{added}'
        )
        .replace('"ask"  # spelt', '"deny"  # spelt')
        .replace('"ask"  # for now', '"read"  # for now')
    )
    assert file.read_bytes() == saved(expected).encode()
    assert check(machine, "mail.example") == "ask, private, get_only"


def test_set_makes_the_file_and_follows_a_link_to_it(machine):
    file = machine.home / "config.toml"
    file.unlink()
    machine.run("policy", "set", "my_tabs", "read")
    file.symlink_to(file.replace(machine.root / "dotfile"))
    machine.run("policy", "set", "gate.mode", "strict")
    machine.run("policy", "set", "a.example", "full")
    shown = json.loads(machine.run("policy", "show", "--json").stdout)
    assert (shown["my_tabs"], shown["gate"], shown["sites"][0]["level"]) == ("read", "strict", "full")
    assert file.is_symlink() and file.read_text().startswith("version = 1\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a.example", "ful"], "did you mean `full`"),
        (["a*.example", "read"], "locked"),
        (["a.example/?x", "read"], "leave that part out"),
        (['a.example" = "full', "read"], "host name"),
        (["default", "read", "--private"], "Only a site"),
    ],
)
def test_a_bad_setting_changes_nothing(machine, arguments, words):
    before = (machine.home / "config.toml").read_text()
    done = machine.run("policy", "set", *arguments)
    assert done.returncode == 1 and words in done.stderr
    assert (machine.home / "config.toml").read_text() == before


def test_several_at_once_all_hold(machine):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: machine.run("policy", "set", f"{number}a.example", "deny"), range(16)))
    assert all(f"{number}a.example: deny" in machine.run("policy", "show").stdout for number in range(16))


def test_built_in_rules_are_listed_and_keep_their_flags(machine):
    assert "mail.google.com" in machine.run("policy", "show", "--built-in").stdout
    assert check(machine, "mail.google.com") == "ask, private"
    machine.run("policy", "set", "mail.google.com", "full")
    assert check(machine, "mail.google.com") == "full, private"
    machine.run("policy", "set", "mail.google.com", "full", "--private=false")
    assert check(machine, "mail.google.com") == "full"


def test_forget_needs_to_be_told_what(machine):
    assert machine.run("policy", "forget").returncode == 2


@pytest.mark.parametrize("site", ["app.corp.test", "app.corp.test:8080", "*.app.corp.test", "http://app.corp.test/"])
def test_a_level_for_a_site_keeps_the_stricter_paths_that_it_would_outrank(machine, site):
    machine.configure('[sites]\n"*.corp.test/admin/**" = "deny"\n"*.other.test/admin/**" = "deny"')
    assert machine.run("policy", "set", site, "full").stdout.count("to keep that path") == 1
    for path, level in (("/admin/users", "deny"), ("/news", "full")):
        assert machine.run("policy", "check", f"http://app.corp.test:8080{path}").stdout.startswith(level)
