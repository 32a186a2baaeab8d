"""The pages that repeat what the code says must say the same."""

import os
import re

from harness.client import ROOT

INTRODUCTION = """# Tools

Generated from `tools/list`. Names and arguments are Playwright MCP's where it has the tool.

Every tool also takes `tabId` (an id from `browser_tabs`, or `front`) and `maxChars`. `target` is a ref
or a CSS selector that matches once, and `ref` is accepted for it. Required arguments are in bold.
The last four are listed once [a password manager or codes](secrets.md) are switched on.
"""


def kind_of(schema):
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "properties" in schema:
        return "{" + ", ".join(f"`{name}`" for name in schema["properties"]) + "}"
    return f"list of {kind_of(schema['items'])}" if "items" in schema else schema["type"]


def section(tool):
    schema = tool["inputSchema"]
    rows = [
        f"| {f'**`{name}`**' if name in schema.get('required', []) else f'`{name}`'} "
        f"| {kind_of(argument)} | {argument.get('description', '')} |\n"
        for name, argument in schema["properties"].items()
        if name not in ("tabId", "maxChars")
    ]
    table = "\n| Argument | Type | |\n| --- | --- | --- |\n" + "".join(rows) if rows else ""
    return f"\n## `{tool['name']}`\n\n{tool['description']}\n{table}"


def test_the_tool_reference_is_current(machine):
    tools = machine.start("isolated", '[tools]\non = ["codes"]\n[secrets]\nmanager = "1password"').tools()
    page, text = ROOT / "docs/tools.md", INTRODUCTION + "".join(map(section, tools))
    if os.environ.get("WRITE_DOCS"):
        page.write_text(text)
    assert page.read_text() == text


def test_every_error_code_is_documented():
    variants = re.search(r"enum Code \{(.*?)\}", (ROOT / "src/error.rs").read_text(), re.DOTALL)[1]
    # A variant that is renamed goes out under another's code.
    names = re.findall(r"^ *(\w+),", re.sub(r"#\[serde\(rename.*\n.*", "", variants), re.MULTILINE)
    codes = {re.sub(r"\B([A-Z])", r"_\1", name).lower() for name in names}
    table = (ROOT / "docs/replies.md").read_text().split("| Kind | Codes |")[1].split("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) == codes


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path in re.findall(r"\]\((?!http|URL)([^)#]+)", page.read_text()):
            assert (page.parent / path).exists(), f"{page.name}: {path}"


def test_each_guarantee_names_tests_that_exist():
    page = (ROOT / "docs/security.md").read_text()
    files = dict(re.findall(r"^\[(\w+)\]: (\S+)$", page, re.MULTILINE))
    for guarantee in re.findall(r"^\| G\d+ .*", page, re.MULTILINE):
        named = re.findall(r"\[`(\w+)`\]\[(\w+)\]", guarantee)
        assert named, guarantee
        for words, file in named:
            assert re.search(rf"def test_\w*{words}", (ROOT / "docs" / files[file]).read_text()), words
